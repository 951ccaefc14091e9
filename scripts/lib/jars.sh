# shellcheck shell=bash disable=SC2034,SC2154
# Builds a module's jars when its sources have changed. The caller sets $root to the checkout.

# JNA needs native access from JDK 24 on. The JVM's own warnings would go to standard output.
jvm_options=(--enable-native-access=ALL-UNNAMED -Xlog:disable -Xlog:all=warning:stderr)

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# Sets $java.
find_java() {
  java=${JAVA_HOME:+$JAVA_HOME/bin/}java
  command -v "$java" >/dev/null || fail "$java was not found; install JDK 17 or later, or correct JAVA_HOME"
}

# list_sources UNUSED_FOLDER...: prints the build's inputs, relative to the current folder.
list_sources() {
  local unused
  unused=$(IFS='|' && echo "$*")
  find . \( -name target -o -name .git -o -path '*/src/test' \) -prune -o \
    -type f \( -name pom.xml -o -path './.mvn/*' -o -path '*/src/main/*' \) -print |
    grep -Ev "^\./($unused)/(.*/)?src/" | LC_ALL=C sort
}

# build_jars MODULE UNUSED_FOLDER...: sets $jars to a folder with the module's jar and all that it needs.
# Each state of the sources gets its own folder, so a build never changes jars under a running JVM.
build_jars() {
  local module=$1 sources sum
  shift
  local home=$root/target/launcher/$module
  sources=$(cd "$root" && list_sources "$@")
  sum=$(cd "$root" && tr '\n' '\0' <<<"$sources" | xargs -0 cksum | cksum)
  jars=$home/jars-${sum%% *}
  [[ -d $jars ]] && return

  command -v mvn >/dev/null || fail "Maven is needed to build Weft, and mvn was not found"
  mkdir -p "$home" || fail "cannot build in $home"
  (
    if command -v flock >/dev/null; then flock 9; fi
    [[ -d $jars ]] && exit
    echo "${0##*/}: building..." >&2
    # Maven works on a copy: unchecked classes in the modules' own target folders would pass for checked ones.
    local next=$home/copy/$module/target/jars
    rm -rf "$next"
    mkdir -p "$home/copy"
    find "$home/copy" -name target -prune -o -name src -prune -exec rm -rf {} +
    tar -C "$root" --format=posix -cf - -T <(echo "$sources") | tar -C "$home/copy" -xf -
    cd "$home/copy" || exit
    if ! mvn -B -q -Dquick -Dmaven.test.skip -pl "$module" -am package dependency:copy-dependencies \
      -DincludeScope=runtime -DoutputDirectory=target/jars >"$home/build.log" 2>&1 </dev/null 9>&-; then
      cat "$home/build.log" >&2
      rm -rf "$home/copy"
      fail "the build failed"
    fi
    cp "$module"/target/weft-*.jar "$next"
    find "$home" -maxdepth 1 -name 'jars-*' -mtime +0 -exec rm -rf {} +
    mv "$next" "$jars"
  ) 9>"$home/lock"
}
