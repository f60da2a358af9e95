MVN = mvn --batch-mode --quiet
JAR = target/bot.jar
# A build is short, so Maven and javac run faster without the JVM's optimising compiler.
QUICK_JVM = -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
export MAVEN_OPTS ?= $(QUICK_JVM)

# Lists a folder and everything in it. Folders count, so that deleting a file causes a build.
tree = $(foreach path,$(wildcard $1),$(path) $(call tree,$(path)/*))
SOURCES := $(call tree,src/main)

.PHONY: all lint format clean toolchain
.DELETE_ON_ERROR:

all: $(JAR)

$(JAR): pom.xml proto/referee.proto $(SOURCES) | toolchain
	$(MVN) package
	@touch $@

lint: $(JAR)
	$(MVN) spotless:check
	javac $(QUICK_JVM:%=-J%) --release 17 -encoding UTF-8 -Xlint:all,-classfile -Werror \
		-proc:none -cp $(JAR) -d target/lint $(filter %.java,$(SOURCES))

format: | toolchain
	$(MVN) spotless:apply

clean:
	rm -rf target

toolchain:
	@command -v javac >/dev/null && command -v mvn >/dev/null || { \
		echo "This bot needs JDK 17 or later and Maven 3.8 or later: install them with" >&2; \
		echo "  apt install default-jdk-headless maven    (macOS: brew install openjdk maven)" >&2; \
		exit 1; }
