# SPDX-License-Identifier: MIT
# The Bloom join's jar and wheel, built into $(O)/spark. They need a JDK, and PySpark or SPARK_HOME.

PYTHON ?= python3
SPARK_HOME ?= $(shell $(PYTHON) -c 'import pyspark; print(*pyspark.__path__)' 2>/dev/null)
JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))

SPARK_OUT := $(O)/spark
JAVA_SOURCES := $(wildcard userspace/spark/java/kbloom/spark/*.java)
JNI_HEADER := $(SPARK_OUT)/include/kbloom_spark_NativeFilter.h
JNI_OBJECT := $(O)/obj/userspace/spark/jni.o
JNI_LIBRARY := $(SPARK_OUT)/libkbloom_jni.so

# The JVM's names for the system and the CPU.
JAVA_PLATFORM = Linux-$(subst x86_64,amd64,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

# The notices of the libraries that are linked in.
NOTICES := libsodium-dev libxxhash-dev

# Scala gives Spark's classes serializable fields, and the nodes of a plan their hashCode().
JAVA_WARNINGS := -Xlint:all,-serial,-overrides,-path,-classfile -Werror

$(JNI_HEADER): $(JAVA_SOURCES)
	@test -d "$(SPARK_HOME)/jars" || { \
		echo "The jar is built against Spark 4.1. Install PySpark, or set SPARK_HOME." >&2; \
		exit 1; }
	@rm -rf $(SPARK_OUT)/classes $@
	$(call say,JAVAC,userspace/spark/java)$(JAVA_HOME)/bin/javac --release 17 -proc:none \
		-encoding UTF-8 $(JAVA_WARNINGS) -cp "$(SPARK_HOME)/jars/*" \
		-d $(SPARK_OUT)/classes -h $(@D) $^

$(JNI_OBJECT): $(JNI_HEADER)
$(JNI_OBJECT): private ALL_CFLAGS += -I$(dir $(JNI_HEADER)) -isystem $(JAVA_HOME)/include \
				     -isystem $(JAVA_HOME)/include/linux

# This library needs only the C library at run time, so that executors need nothing installed.
$(JNI_LIBRARY): $(JNI_OBJECT) $(O)/libkbloom.a userspace/spark/jni.map
	$(call say,LD,$@)$(CC) $(CFLAGS) $(LDFLAGS) -shared -s -static-libgcc -o $@ \
		-Wl,-z,defs,--gc-sections,--version-script=$(filter %.map,$^) \
		$(filter-out %.map,$^) -l:libsodium.a

$(SPARK_OUT)/bloom-join.jar: $(JNI_LIBRARY)
	@install -D $< $(SPARK_OUT)/classes/kbloom/spark/$(JAVA_PLATFORM).so
	@$(foreach name,$(NOTICES),install -Dm644 /usr/share/doc/$(name)/copyright \
		$(SPARK_OUT)/classes/META-INF/licenses/$(name:-dev=) &&) true
	$(call say,JAR,$@)$(JAVA_HOME)/bin/jar --create --file $@ -C $(SPARK_OUT)/classes .

.PHONY: jar wheel
jar: $(SPARK_OUT)/bloom-join.jar

wheel: jar
	$(call say,WHEEL,$(SPARK_OUT))BLOOM_JAR=$(abspath $(SPARK_OUT)/bloom-join.jar) \
		$(PYTHON) -m pip wheel --quiet --no-deps --no-build-isolation --no-index \
		--wheel-dir $(SPARK_OUT) userspace/spark/
