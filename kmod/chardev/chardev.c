// SPDX-License-Identifier: GPL-2.0
/* /dev/bloom: permissions, and each ioctl's way to the registry or a handle. */
#include <linux/bloom.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/nsproxy.h>
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "chardev.h"
#include "objects/registry.h"
#include "shared/blocklist/list.h"
#include "shared/filter/filter.h"

/* The ioctls that a higher layer carries out, by number. */
static const struct bloom_command *net_commands __ro_after_init;

static int run_info(struct bloom_request *request)
{
	return bloom_describe(request->bloom, &request->arg.info);
}

static int run_next(struct bloom_request *request)
{
	struct bloom *bloom = bloom_registry_get_next(request->net, request->arg.info.id);

	if (IS_ERR(bloom))
		return PTR_ERR(bloom);
	request->bloom = bloom;
	return run_info(request);
}

static int run_damaged(struct bloom_request *request)
{
	return bloom_handle_damaged(request->bloom);
}

static int run_key(struct bloom_request *request)
{
	return bloom_chardev_key(request->net, request->op, &request->arg.key);
}

static int run_bind(struct bloom_request *request)
{
	WRITE_ONCE(request->file->bound_id, request->bloom->id);
	return 0;
}

static int run_batch(struct bloom_request *request)
{
	return bloom_chardev_batch(request->bloom, request->op, &request->arg.batch);
}

/* Leaves the handle, if the name has one, in the request. */
static int find_if_present(struct bloom_request *request)
{
	struct bloom *bloom = bloom_registry_get(request->net, request->arg.name, NULL);

	if (IS_ERR(bloom))
		return bloom == ERR_PTR(-ENOENT) ? 0 : PTR_ERR(bloom);
	request->bloom = bloom;
	return 0;
}

static int run_create(struct bloom_request *request)
{
	struct bloom_charge charge = bloom_registry_charge(request->net);
	struct bloom_filter *filter;
	int err = find_if_present(request);

	if (err)
		return err;
	if (request->bloom)
		return -EEXIST;
	filter = bloom_filter_create(&request->arg.create.params, NULL, &charge);
	if (IS_ERR(filter))
		return PTR_ERR(filter);
	return bloom_registry_publish(request->net, request->arg.name, &filter->body,
				      BLOOM_LOAD_CREATE);
}

static int run_destroy(struct bloom_request *request)
{
	return bloom_registry_destroy(request->net, request->arg.name);
}

static int run_clear(struct bloom_request *request)
{
	return bloom_clear(request->bloom);
}

static int run_swap(struct bloom_request *request)
{
	struct bloom *other = bloom_registry_get(request->net, request->arg.swap.other, NULL);
	int err;

	if (IS_ERR(other))
		return PTR_ERR(other);
	err = bloom_handle_swap(request->bloom, other);
	bloom_handle_put(other);
	return err;
}

static int run_save(struct bloom_request *request)
{
	return bloom_chardev_save(request->bloom, &request->arg.image);
}

static int run_load(struct bloom_request *request)
{
	int err = find_if_present(request);

	if (err)
		return err;
	return bloom_chardev_load(request->net, request->bloom, &request->arg.image);
}

static int run_check(struct bloom_request *request)
{
	return bloom_chardev_check(request->bloom, &request->arg.check);
}

static int run_source_next(struct bloom_request *request)
{
	struct bloom_body *body = bloom_body_get(request->bloom);
	bool found = bloom_list_next_source(bloom_list_of(body), &request->arg.source);

	bloom_body_put(body);
	return found ? 0 : -ENODATA;
}

#define ON_FILTER .named = true, .type = &bloom_filter_ops
#define ON_LIST .named = true, .type = &bloom_list_ops

static const struct bloom_command commands[BLOOM_COMMANDS] = {
	BLOOM_COMMAND(INFO, .run = run_info, .named = true, .unprivileged = true),
	BLOOM_COMMAND(NEXT, .run = run_next, .unprivileged = true),
	BLOOM_COMMAND(DAMAGED, .run = run_damaged, .named = true, .unprivileged = true),
	BLOOM_COMMAND(TEST, .run = run_key, .op = BLOOM_OP_TEST, .unprivileged = true),
	BLOOM_COMMAND(TEST_BATCH, .run = run_batch, ON_FILTER, .op = BLOOM_OP_TEST,
		      .unprivileged = true),
	BLOOM_COMMAND(BIND, .run = run_bind, ON_FILTER, .unprivileged = true),
	BLOOM_COMMAND(CREATE, .run = run_create),
	BLOOM_COMMAND(DESTROY, .run = run_destroy),
	BLOOM_COMMAND(CLEAR, .run = run_clear, ON_FILTER),
	BLOOM_COMMAND(SWAP, .run = run_swap, .named = true),
	BLOOM_COMMAND(ADD, .run = run_key, .op = BLOOM_OP_ADD),
	BLOOM_COMMAND(ADD_BATCH, .run = run_batch, ON_FILTER, .op = BLOOM_OP_ADD),
	BLOOM_COMMAND(REMOVE, .run = run_key, .op = BLOOM_OP_REMOVE),
	BLOOM_COMMAND(REMOVE_BATCH, .run = run_batch, ON_FILTER, .op = BLOOM_OP_REMOVE),
	BLOOM_COMMAND(SAVE, .run = run_save, .named = true),
	BLOOM_COMMAND(LOAD, .run = run_load),
	BLOOM_COMMAND(SOURCE_NEXT, .run = run_source_next, ON_LIST, .unprivileged = true),
	BLOOM_COMMAND(CHECK, .run = run_check, ON_LIST, .unprivileged = true),
	BLOOM_COMMAND(BAN, .run = bloom_chardev_ban, ON_LIST),
	BLOOM_COMMAND(UNBAN, .run = bloom_chardev_unban, ON_LIST),
	BLOOM_COMMAND(BAN_LIST, .run = bloom_chardev_ban_list, ON_LIST),
	BLOOM_COMMAND(BAN_STATS, .run = bloom_chardev_ban_stats, ON_LIST, .unprivileged = true),
};

static const struct bloom_command *find_command(unsigned int number)
{
	const struct bloom_command *command;
	unsigned int index = _IOC_NR(number);

	if (index >= BLOOM_COMMANDS)
		return NULL;
	index = array_index_nospec(index, BLOOM_COMMANDS);
	command = commands[index].run ? &commands[index] : &net_commands[index];
	/* The size may differ, since a structure may grow. */
	if (!command->run || (command->number ^ number) & ~IOCSIZE_MASK)
		return NULL;
	return command;
}

static int run_command(const struct bloom_command *command, struct bloom_request *request)
{
	int ret;

	request->op = command->op;
	request->bloom = NULL;
	if (command->run == run_batch) {
		request->arg.batch.done = 0;
		request->arg.batch.ones = 0;
	}
	if (command->named) {
		request->bloom = bloom_registry_get(request->net, request->arg.name,
						     command->type);
		if (IS_ERR(request->bloom))
			return PTR_ERR(request->bloom);
	}
	ret = command->run(request);
	if (request->bloom)
		bloom_handle_put(request->bloom);
	return ret;
}

static noinline long table_ioctl(struct bloom_file *file, unsigned int number, void __user *user)
{
	const struct bloom_command *command = find_command(number);
	bool answers = _IOC_DIR(number) & _IOC_READ;
	size_t size, user_size = _IOC_SIZE(number);
	struct bloom_request request __uninitialized;
	int ret;

	if (!command)
		return -ENOTTY;
	request.file = file;
	request.net = file->net;
	if (!command->unprivileged && !ns_capable(request.net->user_ns, CAP_NET_ADMIN))
		return -EPERM;

	size = _IOC_SIZE(command->number);
	ret = copy_struct_from_user(&request.arg, size, user, user_size);
	if (ret)
		return ret;
	if (answers && fault_in_writeable(user, user_size))
		return -EFAULT;

	ret = run_command(command, &request);
	if (!answers || !copy_to_user(user, &request.arg, min(size, user_size)))
		return ret;
	if (command->undo && ret > 0)
		command->undo(&request);
	return -EFAULT;
}

/* The calls for a bound filter have no structure to copy, so they go around the table. */
static long device_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	struct bloom_file *opened = file->private_data;
	void __user *user = (void __user *)address;

	switch (number & ~IOCSIZE_MASK) {
	case BLOOM_IOC_TEST_BOUND(0):
		return bloom_chardev_test_bound(opened, user, _IOC_SIZE(number));
	case BLOOM_IOC_ADD_BOUND(0):
		if (!ns_capable(opened->net->user_ns, CAP_NET_ADMIN))
			return -EPERM;
		return bloom_chardev_add_bound(opened, user, _IOC_SIZE(number));
	default:
		return table_ioctl(opened, number, user);
	}
}

static int device_open(struct inode *inode, struct file *file)
{
	struct bloom_file *opened = kzalloc(sizeof(*opened), GFP_KERNEL_ACCOUNT);

	if (!opened)
		return -ENOMEM;
	opened->net = get_net(current->nsproxy->net_ns);
	file->private_data = opened;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct bloom_file *opened = file->private_data;

	put_net(opened->net);
	kfree(opened);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bloom",
	.fops = &device_fops,
	.mode = 0660,
};

int __init bloom_chardev_init(const struct bloom_command *more_commands)
{
	net_commands = more_commands;
	return misc_register(&device);
}

void bloom_chardev_exit(void)
{
	misc_deregister(&device);
}
