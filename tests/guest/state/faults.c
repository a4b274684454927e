// SPDX-License-Identifier: MIT
/*
 * Kills each bloomctl command that changes the saved state, and makes it fail, at each system call
 * that changes the disk in turn. A restore must then give the old state or the new one.
 *
 * This runs in an x86-64 guest, where starting a program is slow. So only the command is a
 * program: seccomp hands its calls to us, and the library sets the scene and judges the result.
 */
#include <dirent.h>
#include <ftw.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest/kernel.h"
#include "model/check.h"

#define SCENE									\
	"echo 192.0.2.1 >feed; bloomctl blocklist load bad feed;"		\
	"bloomctl blocklist block bad 192.0.2.7;"				\
	"echo 192.0.2.2 | bloomctl blocklist load worse -;"			\
	"bloomctl create seen --capacity 10 --error 1e-9;"			\
	"bloomctl copy seen old.bloom; bloomctl add old.bloom filed;"		\
	"bloomctl add seen key;"						\
	"bloomctl rule add bad --hook input --match src --action drop;"		\
	"bloomctl save old; bloomctl swap bad worse; bloomctl save other"

#define HAND_OVER(name)								\
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),			\
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static constexpr int LISTENER = 100;

/**
 * struct fault - what happens to one run of a command
 * @step: the number of the call that meets it, from 1
 * @kills: whether it kills the command, or else fails that call with EIO
 * @call: set to that call's number in the kernel, or to -1 if the command ended before it
 * @status: set to the command's wait status
 */
struct fault {
	unsigned int step;
	bool kills;
	int call;
	int status;
};

[[noreturn]] static void execute(char *const argv[])
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		HAND_OVER(write), HAND_OVER(pwrite64), HAND_OVER(ftruncate),
		HAND_OVER(fsync), HAND_OVER(fdatasync),
		HAND_OVER(renameat), HAND_OVER(renameat2), HAND_OVER(unlinkat), HAND_OVER(mkdirat),
		HAND_OVER(rename), HAND_OVER(unlink), HAND_OVER(mkdir), HAND_OVER(rmdir),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { ARRAY_SIZE(code), code };
	int null = open("/dev/null", O_WRONLY);

	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
	dup2(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
		     &program), LISTENER);
	raise(SIGSTOP);
	execvp(*argv, argv);
	_exit(127);
}

static void answer(int listener, struct fault *fault, unsigned int step)
{
	struct seccomp_notif_resp response = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
	struct seccomp_notif request = {};

	CHECK_EQ(ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request), 0);
	if (step == fault->step) {
		fault->call = request.data.nr;
		response = (struct seccomp_notif_resp){ .error = -EIO };
	}
	response.id = request.id;
	if (step == fault->step && fault->kills)
		kill(request.pid, SIGKILL);
	else
		CHECK_EQ(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response), 0);
}

static void run(char *const argv[], struct fault *fault)
{
	struct pollfd both[2];
	unsigned int step = 0;
	pid_t pid = fork();

	if (!pid)
		execute(argv);
	CHECK_EQ(waitpid(pid, nullptr, WUNTRACED), pid);
	both[0] = (struct pollfd){ syscall(SYS_pidfd_open, pid, 0), POLLIN };
	both[1] = (struct pollfd){ syscall(SYS_pidfd_getfd, both[0].fd, LISTENER, 0), POLLIN };
	CHECK(both[1].fd >= 0);
	kill(pid, SIGCONT);

	fault->call = -1;
	while (!(fault->kills && fault->call >= 0) && poll(both, 2, -1) > 0 &&
	       both[1].revents & POLLIN)
		answer(both[1].fd, fault, ++step);
	CHECK_EQ(waitpid(pid, &fault->status, 0), pid);
	close(both[0].fd);
	close(both[1].fd);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
	return remove(path);
}

static void remove_folder(const char *path)
{
	nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* A hash of the names and contents of all that is in a folder, in any order. */
static u64 digest(const char *path)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;
	static u8 data[1 << 16];
	u64 sum = 0;

	CHECK(dir);
	while ((entry = readdir(dir))) {
		int fd = openat(dirfd(dir), entry->d_name, O_RDONLY);
		ssize_t size = max_t(ssize_t, read(fd, data, sizeof(data)), 0);

		sum += XXH64(data, size, XXH64(entry->d_name, strlen(entry->d_name), 0));
		close(fd);
	}
	closedir(dir);
	return sum;
}

static u64 digest_of_kernel(void)
{
	remove_folder("kernel");
	CHECK_EQ(kbloom_save("kernel", nullptr, nullptr), 0);
	return digest("kernel");
}

/* With @add, the filter gets @key instead. Returns what the library does. */
static int use_key(const char *target, const char *key, bool add)
{
	struct kbloom *filter;
	int ret = kbloom_open(&filter, target, add ? KBLOOM_WRITE : KBLOOM_READ);

	if (!ret)
		ret = (add ? kbloom_add : kbloom_test)(filter, key, strlen(key));
	kbloom_close(filter);
	return ret;
}

static void set_scene(void)
{
	struct kbloom *filter;

	CHECK(enter_namespace());
	remove_folder("state");
	CHECK_EQ(kbloom_restore("old", false, nullptr), 0);
	CHECK_EQ(kbloom_save("state", nullptr, nullptr), 0);
	CHECK_EQ(kbloom_restore("state", true, nullptr), 0);
	CHECK_EQ(kbloom_open(&filter, "old.bloom", KBLOOM_READ), 0);
	CHECK_EQ(kbloom_store(filter, "file.bloom", BLOOM_LOAD_REPLACE), 0);
	kbloom_close(filter);
}

/* The note of swaps in /run and the removal of a needless draft can fail without harm. */
static bool is_reported(const struct fault *fault)
{
	if (fault->call < 0)
		return !fault->status;
	if (fault->kills)
		return WIFSIGNALED(fault->status);
	if (fault->status)
		return fault->status == W_EXITCODE(2, 0);
	return fault->call == SYS_write || fault->call == SYS_ftruncate ||
	       fault->call == SYS_unlink;
}

/* Whether the key that only the swapped file had is still anywhere on the disk. */
static bool file_contents_survive(void)
{
	bool found = use_key("seen", "filed", false) > 0;
	glob_t files;

	CHECK_EQ(glob("./file.bloom*", 0, nullptr, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		found |= use_key(files.gl_pathv[i], "filed", false) > 0;
		unlink(files.gl_pathv[i]);
	}
	globfree(&files);
	return found;
}

static void try(char *const argv[], struct fault *fault)
{
	u64 old = digest("old"), new, restored;

	set_scene();
	if (!strcmp(argv[1], "save"))
		CHECK_EQ(use_key("seen", "late", true), 1);
	run(argv, fault);
	CHECK_MSG(is_reported(fault), "%s, step %u: status %#x", argv[1], fault->step,
		  fault->status);
	if (!strcmp(argv[1], "swap"))
		CHECK(use_key("seen", "filed", false) == use_key("file.bloom", "key", false));
	new = digest_of_kernel();
	CHECK(fault->status || new != old);

	CHECK(enter_namespace());
	CHECK_EQ(kbloom_restore("state", false, nullptr), 0);
	restored = digest_of_kernel();
	CHECK_MSG(restored == new || (restored == old && fault->status), "%s, step %u: a mixture",
		  argv[1], fault->step);
	CHECK(file_contents_survive());

	/* The next save leaves no trace of the fault. */
	CHECK_EQ(kbloom_save("state", (const char *[]){ nullptr }, nullptr), 0);
	CHECK(digest("state") == restored);
}

static void sweep(char *const argv[])
{
	struct fault fault = {};

	do {
		fault.step += !fault.kills;
		fault.kills = !fault.kills;
		try(argv, &fault);
	} while (fault.call >= 0);
	CHECK(fault.step > 5);
	printf("# %u steps\n", fault.step - 1);
}

static void __attribute__((__constructor__)) prepare(void)
{
	char folder[] = "/run/tmp/state-XXXXXX";

	if (!getenv("BLOOM_KERNEL") || !mkdtemp(folder) || chdir(folder) || !enter_namespace() ||
	    system("set -e; exec >/dev/null;" SCENE)) {
		puts("not ok - this needs a guest with the module, and bloomctl in its PATH");
		exit(1);
	}
}

#define COMMAND(name, ...) TEST(name) { sweep((char *[]){ "bloomctl", __VA_ARGS__, nullptr }); }

COMMAND(swap_names, "swap", "bad", "worse")
COMMAND(swap_with_file, "swap", "seen", "file.bloom")
COMMAND(create, "create", "new", "--capacity", "10")
COMMAND(build, "build", "seen", "feed")
COMMAND(merge, "merge", "seen", "file.bloom")
COMMAND(copy, "copy", "bad", "worse")
COMMAND(clear, "clear", "seen")
COMMAND(destroy, "destroy", "worse")
COMMAND(load, "blocklist", "load", "worse", "feed")
COMMAND(block, "blocklist", "block", "bad", "192.0.2.9")
COMMAND(allow, "blocklist", "allow", "bad", "192.0.2.1")
COMMAND(forget, "blocklist", "forget", "bad", "192.0.2.7")
COMMAND(add_rule, "rule", "add", "worse", "--hook", "output", "--match", "dst", "--action", "drop")
COMMAND(remove_rule, "rule", "remove", "1")
COMMAND(restore, "restore", "other")
COMMAND(save, "save")

SUITE("state-faults",
	CASE(swap_names), CASE(swap_with_file), CASE(create), CASE(build), CASE(merge), CASE(copy),
	CASE(clear), CASE(destroy), CASE(load), CASE(block), CASE(allow), CASE(forget),
	CASE(add_rule), CASE(remove_rule), CASE(restore), CASE(save));
