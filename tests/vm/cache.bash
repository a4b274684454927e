# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Fills folders of the cache with Debian's packages of any release and architecture, from the
# host's mirror. The host's own packages and package lists stay as they are.

# make_once FOLDER COMMAND...: unless FOLDER is complete, fills it by COMMAND. Prints FOLDER.
make_once() {
	exec 9>"$1.lock"
	flock 9
	if [ ! -e "$1/.ready" ]; then
		rm -rf "$1"
		mkdir "$1"
		cd "$1" || return
		unset MAKEFLAGS MAKELEVEL
		"${@:2}" >&2
		touch .ready
	fi
	echo "$1"
}

# mirror SUITE: prints where the host gets that suite from.
mirror() {
	# shellcheck disable=SC2016
	env -u APT_CONFIG apt-get indextargets --format '$(REPO_URI)' "Codename: $1" \
		"Origin: Debian" | sed -n 1p
}

# suite_sources SUITE: prints a sources.list. A backports suite comes with its release.
suite_sources() {
	local entry="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
	local release=${1%-backports}

	echo "$entry $(mirror bookworm) $release main"
	echo "$entry $(mirror bookworm-security) $release-security main"
	[ "$1" = "$release" ] || echo "$entry $(mirror bookworm) $1 main"
}

# use_suite ARCH SUITE: from here on, apt sees that suite and no installed package.
use_suite() {
	mkdir -p apt/lists/partial
	suite_sources "$2" >apt/sources.list
	cat >apt/conf <<-END
		APT::Architecture "$1";
		APT::Architectures { "$1"; };
		Dir::Cache "$PWD/apt";
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "/dev/null";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::Status "/dev/null";
	END
	[[ $2 != *-backports ]] || echo "APT::Default-Release \"$2\";" >>apt/conf
	export APT_CONFIG=$PWD/apt/conf
	apt_get update
}

apt_get() {
	apt-get -qq -y -o APT::Sandbox::User="$(id -un)" "$@"
}

# dependencies PACKAGE PATTERN: prints those of its dependencies whose names match.
dependencies() {
	apt-cache depends "$1" | tr -d '<>' | awk -v re="$2" '/Depends:/ && $2 ~ re { print $2 }'
}

# download_with_dependencies PACKAGE...: into the present folder.
download_with_dependencies() {
	apt_get -o Dir::Cache::Archives="$PWD" --download-only --no-install-recommends install "$@"
}

# extract ROOT: moves the contents of the downloaded packages there, with a merged /usr.
extract() {
	local deb folder

	for folder in bin lib lib64 sbin; do
		mkdir -p "$1/usr/$folder"
		ln -sfn "usr/$folder" "$1/$folder"
	done
	for deb in ./*.deb; do
		dpkg --fsys-tarfile "$deb" | tar -C "$1" -x --keep-directory-symlink
		rm "$deb"
	done
}

# unpack ROOT PACKAGE...
unpack() {
	apt_get download "${@:2}"
	extract "$1"
}

# unpack_with_dependencies ROOT PACKAGE...: also makes the links that their scripts would.
unpack_with_dependencies() {
	local program

	download_with_dependencies "${@:2}"
	extract "$1"
	for program in "$1"/usr/sbin/ip{,6}tables-nft{,-save,-restore}; do
		[ ! -L "$program" ] || ln -s "${program##*/}" "${program/tables-nft/tables}"
	done
	[ ! -e "$1/usr/bin/mawk" ] || ln -s mawk "$1/usr/bin/awk"
}

# inside ROOT COMMAND...: runs COMMAND in an installed system, whose mounts end with it.
inside() {
	# shellcheck disable=SC2016
	unshare --mount --pid --fork sh -ec 'mount -t proc proc "$0/proc"; exec chroot "$0" "$@"' \
		"$1" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "${@:2}"
}
