# Sourced by the scripts that compile other projects' libraries for a release.

# Unpacks Debian's source packages into the current folder, leaving apt's own lists as they are.
fetch_sources() {
  mkdir -p lists/partial
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Component: main' |
    sort -u >sources.list
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  local release
  release=$(source /etc/os-release && echo "$VERSION_CODENAME")
  "${apt[@]}" source "$@" || {
    echo "The mirror lacks the latest source of $*, so $release's own is taken" >&2
    "${apt[@]}" source "${@/%//$release}"
  }
}

# Usage: compile_highway FILE LICENCE-FILE COMPILER [OPTION…]. It works in the current folder.
# Only the three sorts that Kiln calls. A secure seed would cost a call to the system for each.
# On Arm it is plain NEON, with no detection: that warns if the headers or the processor lack AES.
compile_highway() {
  fetch_sources highway
  local source
  source=$(echo highway-*/)
  "${@:3}" -shared -s -O2 -DNDEBUG -DVQSORT_SECURE_SEED=0 -DTOOLCHAIN_MISS_SYS_AUXV_H -I"$source" \
    "$source"/hwy/{targets,per_target,aligned_allocator,contrib/sort/vqsort{,_u32a,_u64a,_128a}}.cc -o "$1"
  cat "$source"/{debian/copyright,LICENSE} >"$2"
}
