// SPDX-License-Identifier: MIT
/*
 * Which folder a namespace's changes go to. A link named after the namespace has the
 * folder, and the inode of the module's sysfs directory: a module that was loaded
 * again is empty, and saving that would wipe the folder.
 */
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diagnose.h"
#include "folder.h"

#define LINKS		"/run/bloom"
#define LINK_SIZE	64

static int name_link(char link[LINK_SIZE])
{
	int sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), err = 0;
	socklen_t size = sizeof(u64);
	u64 cookie = 0;

	if (sock < 0 || getsockopt(sock, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size))
		err = kb_fail_system("the network namespace", "identify it");
	if (sock >= 0)
		close(sock);
	snprintf(link, LINK_SIZE, LINKS "/%llu", cookie);
	return err;
}

static u64 module_instance(void)
{
	struct stat st;

	return stat(KB_MODULE, &st) ? U64_MAX : st.st_ino;
}

int kb_keep(const char *folder, bool whole)
{
	char link[LINK_SIZE], draft[LINK_SIZE + 4], real[PATH_MAX], text[PATH_MAX + 32];
	int err = name_link(link);

	if (err)
		return err;
	if (!realpath(folder, real))
		return kb_fail_system(folder, "find");
	snprintf(text, sizeof(text), "%llu:%s", whole ? module_instance() : 0, real);
	snprintf(draft, sizeof(draft), "%s.new", link);
	if (!mkdir(LINKS, 0755))
		chmod(LINKS, 0755);
	unlink(draft);
	return symlink(text, draft) || rename(draft, link) ? kb_fail_system(link, "write") : 0;
}

int kbloom_kept(char **folder)
{
	char link[LINK_SIZE], text[PATH_MAX + 32] = "", *path;
	u64 instance;
	int err;

	*folder = NULL;
	if (access(LINKS, F_OK))
		return 0;
	err = name_link(link);
	if (err)
		return err;
	if (readlink(link, text, sizeof(text) - 1) < 0)
		return errno == ENOENT ? 0 : kb_fail_system(link, "read");
	instance = strtoull(text, &path, 10);
	if (instance != module_instance())
		return kb_fail(-ESTALE,
			       "%s is left alone, since %s; run systemctl restart bloom (to give up what the kernel lacks, first save to it by name)",
			       path + 1,
			       instance ? "the module was unloaded after it was restored" :
					  "not all of it was restored");
	*folder = strdup(path + 1);
	return *folder ? 0 : kb_explain(-ENOMEM, NULL);
}

int kbloom_stop_keeping(void)
{
	char link[LINK_SIZE];
	int err = name_link(link);

	return err ?: unlink(link) && errno != ENOENT ? kb_fail_system(link, "remove") : 0;
}
