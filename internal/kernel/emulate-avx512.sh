#!/bin/bash
# Run this package's AVX-512 tests on a processor that lacks AVX-512. QEMU cannot emulate it, so
# Bochs boots Linux with the test binary as its first process.
#
# On Debian: apt-get install bochs bochs-term bochsbios vgabios isolinux syslinux-common genisoimage cpio
# Usage: emulate-avx512.sh [VMLINUZ]   (by default, Debian's cloud kernel is downloaded)
set -euo pipefail

package=$(dirname "$(realpath "$0")")
linux=${1:+$(realpath "$1")}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir disc

if [ -z "$linux" ]; then
  apt-get -qq download "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ {print $2}')"
  dpkg-deb --fsys-tarfile ./*.deb | tar x --wildcards './boot/vmlinuz*'
  linux=$(echo boot/vmlinuz*)
fi
CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -C "$package" -c -ldflags=-s -o "$work/init"
echo init | cpio --quiet -o -H newc >disc/initrd
cp "$linux" disc/linux
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc

# Linux is kept to the plain form of XSAVE, the least that Bochs must get right. When the tests end,
# Linux panics, and its triple fault stops Bochs.
cat >disc/isolinux.cfg <<EOF
default linux initrd=initrd console=ttyS0,115200 quiet mitigations=off cryptomgr.notests \
  clearcpuid=xsaves,xsavec panic=-1 reboot=t HARMONIUM_KERNEL=avx512 \
  -- -test.v -test.skip=/(avx2|portable)
EOF
genisoimage -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc

cat >bochsrc <<EOF
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
megs: 512
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.txt
display_library: term
sound: driver=dummy
speaker: enabled=0
panic: action=fatal
log: bochs.txt
EOF
echo continue >debugger
TERM=vt100 timeout 20m bochs -q -f bochsrc -rc debugger </dev/null >screen.txt 2>&1 || true

[ -s console.txt ] || tail bochs.txt screen.txt
# The panic may cut off the last lines of the tests' output, but it gives their exit status.
sed '/Kernel panic/q; /^=== /d' console.txt
grep -aq 'kill init! exitcode=0x00000000' console.txt && echo ok
