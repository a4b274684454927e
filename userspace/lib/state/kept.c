// SPDX-License-Identifier: MIT
/*
 * Which folder a namespace's changes are saved to. A symbolic link in /run, named after the
 * namespace, holds the folder's path and the inode number of the module's sysfs directory. That
 * number changes when the module is loaded again. The module is then empty, and a save would wipe
 * the folder.
 */
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"
#include "handle/diagnose.h"

/* Before Linux 5.14, the module stands in for SO_NETNS_COOKIE. Sets errno if it fails. */
static bool ask_module_for_cookie(u64 *cookie)
{
	FILE *file = fopen(KB_MODULE "/parameters/netns_cookie", "re");
	bool read = file && fscanf(file, "%llu", cookie) == 1;

	if (file)
		fclose(file);
	return read;
}

int kb_run_path(char path[KB_RUN_PATH_SIZE], const char *suffix)
{
	int sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), err = 0;
	socklen_t size = sizeof(u64);
	u64 cookie = 0;

	if (sock < 0 || (getsockopt(sock, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size) &&
			 (errno != ENOPROTOOPT || !ask_module_for_cookie(&cookie))))
		err = kb_fail_system("the network namespace", "identify it");
	if (sock >= 0)
		close(sock);
	snprintf(path, KB_RUN_PATH_SIZE, KB_RUN "/%llu%s", cookie, suffix);
	return err;
}

static u64 module_instance(void)
{
	struct stat st;

	return stat(KB_MODULE, &st) ? U64_MAX : st.st_ino;
}

int kb_keep(const char *folder, bool whole)
{
	char link[KB_RUN_PATH_SIZE], draft[KB_RUN_PATH_SIZE + 4];
	char real[PATH_MAX], text[PATH_MAX + 32];
	int err = kb_run_path(link, "");

	if (err)
		return err;
	if (!realpath(folder, real))
		return kb_fail_system(folder, "find");
	snprintf(text, sizeof(text), "%llu:%s", whole ? module_instance() : 0, real);
	snprintf(draft, sizeof(draft), "%s.new", link);
	if (!mkdir(KB_RUN, 0755))
		chmod(KB_RUN, 0755);
	unlink(draft);
	return symlink(text, draft) || rename(draft, link) ? kb_fail_system(link, "write") : 0;
}

int kbloom_kept(char **folder)
{
	char link[KB_RUN_PATH_SIZE], text[PATH_MAX + 32] = "", *path;
	u64 instance;
	int err;

	*folder = NULL;
	if (access(KB_RUN, F_OK))
		return 0;
	err = kb_run_path(link, "");
	if (err)
		return err;
	if (readlink(link, text, sizeof(text) - 1) < 0)
		return errno == ENOENT ? 0 : kb_fail_system(link, "read");
	instance = strtoull(text, &path, 10);
	if (instance != module_instance())
		return kb_fail(
			-ESTALE,
			"%s is left alone, since %s; run systemctl restart bloom (to give up what the kernel lacks, first save to it by name)",
			path + 1,
			instance ? "the module was unloaded after it was restored" :
				   "not all of it was restored");
	*folder = strdup(path + 1);
	return *folder ? 0 : kb_explain(-ENOMEM, NULL);
}

int kbloom_stop_keeping(void)
{
	char link[KB_RUN_PATH_SIZE];
	int err = kb_run_path(link, "");

	if (err)
		return err;
	return unlink(link) && errno != ENOENT ? kb_fail_system(link, "remove") : 0;
}
