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
#include "core/filter.h"
#include "core/list.h"
#include "net/names.h"
#include "net/rule.h"
#include "registry.h"

/* Each argument that has a name starts with it. */
union argument {
	char name[BLOOM_NAME_SIZE];
	struct bloom_info info;
	struct bloom_ioc_create create;
	struct bloom_ioc_swap swap;
	struct bloom_ioc_key key;
	struct bloom_ioc_batch batch;
	struct bloom_ioc_image image;
	struct bloom_ioc_check check;
	struct bloom_rule_spec rule;
	struct bloom_inspection inspection;
};

struct request {
	struct net *net;
	struct bloom *bloom;
	enum bloom_key_op op;
	union argument arg;
};

/**
 * struct command - one ioctl
 * @run: carries it out
 * @number: its number, with the size that this module knows
 * @open: whether it needs no capability
 * @named: whether the name must exist; @run then gets its handle
 * @type: if not NULL, the type of body that the name must have
 * @op: what to do with keys
 */
struct command {
	int (*run)(struct request *request);
	unsigned int number;
	bool open;
	bool named;
	const struct bloom_body_ops *type;
	enum bloom_key_op op;
};

static int run_info(struct request *request)
{
	return bloom_describe(request->bloom, &request->arg.info);
}

static int run_next(struct request *request)
{
	struct bloom *bloom = bloom_registry_next(request->net, request->arg.info.id);

	if (IS_ERR(bloom))
		return PTR_ERR(bloom);
	request->bloom = bloom;
	return run_info(request);
}

static int run_damaged(struct request *request)
{
	return bloom_handle_damaged(request->bloom);
}

static int run_key(struct request *request)
{
	return bloom_chardev_key(request->net, request->op, &request->arg.key);
}

static int run_batch(struct request *request)
{
	return bloom_chardev_batch(request->bloom, request->op, &request->arg.batch);
}

/* Leaves the handle, if the name has one, in the request. */
static int find_if_present(struct request *request)
{
	struct bloom *bloom = bloom_registry_find(request->net, request->arg.name, NULL);

	if (IS_ERR(bloom))
		return bloom == ERR_PTR(-ENOENT) ? 0 : PTR_ERR(bloom);
	request->bloom = bloom;
	return 0;
}

static int run_create(struct request *request)
{
	struct bloom_payer payer = bloom_registry_payer(request->net);
	struct bloom_filter *filter;
	int err = find_if_present(request);

	if (err || request->bloom)
		return err ?: -EEXIST;
	filter = bloom_filter_create(&request->arg.create.params, NULL, &payer);
	if (IS_ERR(filter))
		return PTR_ERR(filter);
	return bloom_registry_publish(request->net, request->arg.name, &filter->body,
				      BLOOM_LOAD_CREATE);
}

static int run_destroy(struct request *request)
{
	return bloom_registry_destroy(request->net, request->arg.name);
}

static int run_clear(struct request *request)
{
	return bloom_clear(request->bloom);
}

static int run_swap(struct request *request)
{
	struct bloom *other = bloom_registry_find(request->net, request->arg.swap.other, NULL);
	int err;

	if (IS_ERR(other))
		return PTR_ERR(other);
	err = bloom_handle_swap(request->bloom, other);
	bloom_handle_put(other);
	return err;
}

static int run_save(struct request *request)
{
	return bloom_chardev_save(request->bloom, &request->arg.image);
}

static int run_load(struct request *request)
{
	return find_if_present(request) ?:
	       bloom_chardev_load(request->net, request->bloom, &request->arg.image);
}

static int run_check(struct request *request)
{
	return bloom_chardev_check(request->bloom, &request->arg.check);
}

static int run_rule_add(struct request *request)
{
	return bloom_rule_add(request->net, &request->arg.rule);
}

static int run_rule_remove(struct request *request)
{
	return bloom_rule_remove(request->net, request->arg.rule.id);
}

static int run_rule_next(struct request *request)
{
	return bloom_rule_next(request->net, &request->arg.rule);
}

static int run_inspection(struct request *request)
{
	bloom_names_describe(request->net, &request->arg.inspection);
	return 0;
}

#define COMMAND(name, ...) \
	[_IOC_NR(BLOOM_IOC_##name)] = { .number = BLOOM_IOC_##name, __VA_ARGS__ }
#define ON_FILTER .named = true, .type = &bloom_filter_ops

static const struct command commands[] = {
	COMMAND(INFO, .run = run_info, .named = true, .open = true),
	COMMAND(NEXT, .run = run_next, .open = true),
	COMMAND(DAMAGED, .run = run_damaged, .named = true, .open = true),
	COMMAND(TEST, .run = run_key, .op = BLOOM_OP_TEST, .open = true),
	COMMAND(TEST_BATCH, .run = run_batch, ON_FILTER, .op = BLOOM_OP_TEST, .open = true),
	COMMAND(CREATE, .run = run_create),
	COMMAND(DESTROY, .run = run_destroy),
	COMMAND(CLEAR, .run = run_clear, ON_FILTER),
	COMMAND(SWAP, .run = run_swap, .named = true),
	COMMAND(ADD, .run = run_key, .op = BLOOM_OP_ADD),
	COMMAND(ADD_BATCH, .run = run_batch, ON_FILTER, .op = BLOOM_OP_ADD),
	COMMAND(REMOVE, .run = run_key, .op = BLOOM_OP_REMOVE),
	COMMAND(REMOVE_BATCH, .run = run_batch, ON_FILTER, .op = BLOOM_OP_REMOVE),
	COMMAND(SAVE, .run = run_save, .named = true),
	COMMAND(LOAD, .run = run_load),
	COMMAND(CHECK, .run = run_check, .named = true, .type = &bloom_list_ops, .open = true),
	COMMAND(RULE_NEXT, .run = run_rule_next, .open = true),
	COMMAND(INSPECTION, .run = run_inspection, .open = true),
	COMMAND(RULE_ADD, .run = run_rule_add),
	COMMAND(RULE_REMOVE, .run = run_rule_remove),
};

static const struct command *find_command(unsigned int number)
{
	const struct command *command;

	if (_IOC_NR(number) >= ARRAY_SIZE(commands))
		return NULL;
	command = &commands[array_index_nospec(_IOC_NR(number), ARRAY_SIZE(commands))];
	return (command->number ^ number) & ~IOCSIZE_MASK ? NULL : command;
}

static int run_command(const struct command *command, struct request *request)
{
	int ret;

	request->op = command->op;
	request->bloom = NULL;
	if (command->run == run_batch) {
		request->arg.batch.done = 0;
		request->arg.batch.ones = 0;
	}
	if (command->named) {
		request->bloom = bloom_registry_find(request->net, request->arg.name,
						     command->type);
		if (IS_ERR(request->bloom))
			return PTR_ERR(request->bloom);
	}
	ret = command->run(request);
	if (request->bloom)
		bloom_handle_put(request->bloom);
	return ret;
}

static long device_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	const struct command *command = find_command(number);
	void __user *user = (void __user *)address;
	bool answers = _IOC_DIR(number) & _IOC_READ;
	size_t size, user_size = _IOC_SIZE(number);
	struct request request __uninitialized;
	int ret;

	if (!command)
		return -ENOTTY;
	request.net = file->private_data;
	if (!command->open && !ns_capable(request.net->user_ns, CAP_NET_ADMIN))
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
	/* Nobody has learnt its id. */
	if (command->run == run_rule_add && ret > 0)
		run_rule_remove(&request);
	return -EFAULT;
}

static int device_open(struct inode *inode, struct file *file)
{
	file->private_data = get_net(current->nsproxy->net_ns);
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	put_net(file->private_data);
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

int bloom_chardev_init(void)
{
	return misc_register(&device);
}

void bloom_chardev_exit(void)
{
	misc_deregister(&device);
}
