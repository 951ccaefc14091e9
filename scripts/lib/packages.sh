# shellcheck shell=bash
# Installs what the tests need on Debian 12 and 13.

packages=(
  default-jdk-headless maven shellcheck
  iproute2 nftables openssl util-linux procps strace
  gcc libc6-dev libc-l10n gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  tshark
  libfabric-dev libibumad-dev libibverbs-dev ibsim-utils libumad2sim0 opensm infiniband-diags
  qemu-system-x86 busybox-static cpio kmod ibverbs-providers ibverbs-utils perftest jq
)

# Installs those of $packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "${0##*/}: this is not Debian, so these are not checked: ${packages[*]}" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "${packages[@]}"; do
    # A JDK or Maven from elsewhere is as good.
    case $package in
      default-jdk-headless) command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac" >/dev/null && continue ;;
      maven) command -v mvn >/dev/null && continue ;;
    esac
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "${0##*/}: packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  echo "${0##*/}: installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
