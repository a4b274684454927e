// SPDX-License-Identifier: MIT
/*
 * Looks at sysfs and /lib/modules to tell the user why the module cannot be used, and what to do.
 */
#include <glob.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "diagnose.h"
#include "kbloom.h"

static constexpr int LINE_SIZE = 64;

/* Returns @line, which is empty if the file cannot be read. */
static const char *first_line(const char *path, char line[LINE_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, LINE_SIZE, file))
		*line = '\0';
	if (file)
		fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

const char *kbloom_module_version(void)
{
	static thread_local char line[LINE_SIZE];

	return *first_line(KB_MODULE "/version", line) ? line : NULL;
}

static bool needs_signatures(void)
{
	char line[LINE_SIZE];

	return *first_line("/sys/module/module/parameters/sig_enforce", line) == 'Y' ||
	       !strncmp(first_line("/sys/kernel/security/lockdown", line), "none ", 5);
}

static bool is_installed(const char *release)
{
	char pattern[PATH_MAX];
	glob_t found;
	bool any;

	snprintf(pattern, sizeof(pattern), "/lib/modules/%s/{*,*/*}/bloom.ko*", release);
	any = !glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
	globfree(&found);
	return any;
}

static int explain_not_loaded(void)
{
	struct utsname system;

	uname(&system);
	kb_fail(0,
		"the bloom module is not loaded: run modprobe bloom, or name a file (with a / or the ending .bloom)");
	if (!is_installed(system.release))
		kb_add(0,
		       "; none is installed for Linux %s, so first install its headers and run dkms autoinstall",
		       system.release);
	if (needs_signatures())
		kb_add(0,
		       "; this kernel takes only signed modules (Secure Boot), so if modprobe is refused, run mokutil --import /var/lib/dkms/mok.pub and reboot");
	return -ENODEV;
}

int kb_explain_no_device(void)
{
	if (errno == EACCES)
		return kb_fail(-EACCES,
			       KB_DEVICE ": permission denied: be root, or in the group bloom");
	if (errno != ENOENT && errno != ENODEV && errno != ENXIO)
		return kb_fail_system(KB_DEVICE, "open");
	if (access(KB_MODULE, F_OK))
		return explain_not_loaded();
	return kb_fail(
		-ENODEV,
		"the bloom module is loaded, but its device is not in /dev; a container has to be given it");
}

int kb_explain_ioctl(int err, const char *name)
{
	bool misunderstood = err == -ENOTTY || err == -E2BIG || err == -EINVAL ||
			     err == -EPROTONOSUPPORT;
	const char *version = misunderstood ? kbloom_module_version() : NULL;

	kb_explain(err, name);
	if (version && strcmp(version, BLOOM_VERSION))
		kb_add(0,
		       "; the loaded module is version %s and this program %s, so reboot or load the module again",
		       version, BLOOM_VERSION);
	return err;
}
