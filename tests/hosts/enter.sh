#!/bin/sh
# Usage: enter.sh FOLDER HOST COMMAND…
# Runs a command on a host of network.py's, as ssh would: through a shell, with a bare environment.
set -eu
folder=$1 host=$2
shift 2
# `ip netns exec` gives the command mounts of its own.
exec ip netns exec "${folder##*/}-$host" unshare --uts env -i PATH="$PATH" HOME="$folder" sh -ec '
  hostname "$1"
  mount --bind "$HOME/hosts" /etc/hosts
  mount --bind "$HOME/nsswitch.conf" /etc/nsswitch.conf
  export TMPDIR="$HOME/$1"
  mount --bind "$TMPDIR" /dev/shm
  eval "$2"' sh "$host" "$*"
