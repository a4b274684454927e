// SPDX-License-Identifier: GPL-2.0
/* /sys/class/bloom/NAME has a file for each field. A namespace sees only its own objects there. */
#include <linux/device.h>
#include <linux/netdevice.h>

#include "shared/base/fields.h"
#include "shared/blocklist/list.h"
#include "sysfs.h"

struct field_attribute {
	struct device_attribute attr;
	struct bloom_field field;
};

static ssize_t field_show(struct device *device, struct device_attribute *attr, char *page)
{
	const struct bloom_field *field = &container_of(attr, struct field_attribute, attr)->field;
	char buffer[BLOOM_FIELD_SIZE];
	struct bloom_info info;
	int err;

	err = bloom_handle_describe(dev_get_drvdata(device), &info,
				    field->when == BLOOM_WHEN_SURVEY);
	if (err)
		return err;
	return sysfs_emit(page, "%s\n", bloom_field_text(field, &info, buffer));
}

#define DEFINE_ATTRIBUTE(member, form, when)						\
	static struct field_attribute attribute_##member = {				\
		__ATTR(member, 0444, field_show, NULL), BLOOM_FIELD(member, form, when)	\
	};
#define LIST_ATTRIBUTE(member, form, when) &attribute_##member.attr.attr,

BLOOM_INFO_FIELDS(DEFINE_ATTRIBUTE)

static struct attribute *field_attrs[] = {
	BLOOM_INFO_FIELDS(LIST_ATTRIBUTE)
	NULL
};

static umode_t field_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	const struct bloom *bloom = dev_get_drvdata(kobj_to_dev(kobj));

	if (container_of(attr, struct field_attribute, attr.attr)->field.when == BLOOM_WHEN_LIST &&
	    bloom->ops != &bloom_list_ops)
		return 0;
	return attr->mode;
}

static const struct attribute_group field_group = {
	.attrs = field_attrs,
	.is_visible = field_visible,
};

static ssize_t damaged_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", bloom_handle_damaged(dev_get_drvdata(device)));
}
static DEVICE_ATTR_RO(damaged);

static struct attribute *flag_attrs[] = { &dev_attr_damaged.attr, NULL };
static const struct attribute_group flag_group = { .attrs = flag_attrs };
static const struct attribute_group *groups[] = { &field_group, &flag_group, NULL };

static const bloom_class_tag *device_namespace(bloom_class_device *device)
{
	const struct bloom *bloom = dev_get_drvdata(device);

	return bloom_class_tag_of(bloom->net);
}

static struct class bloom_class = {
	.name = "bloom",
	.dev_groups = groups,
	.ns_type = &net_ns_type_operations,
	.namespace = device_namespace,
};

int bloom_sysfs_add(struct bloom *bloom)
{
	bloom->device = device_create(&bloom_class, NULL, 0, bloom, "%s", bloom->name);
	return PTR_ERR_OR_ZERO(bloom->device);
}

void bloom_sysfs_remove(struct bloom *bloom)
{
	device_unregister(bloom->device);
}

int bloom_sysfs_init(void)
{
	return class_register(&bloom_class);
}

void bloom_sysfs_exit(void)
{
	class_unregister(&bloom_class);
}
