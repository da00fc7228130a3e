#include <cstdio>
#include <memory>

#include "api/cpp/calls.h"

namespace kiln {
namespace {

std::string taken_text(char* allocated) {
  const std::unique_ptr<char, af_err (*)(void*)> owner(allocated, af_free_host);
  return allocated;
}

}  // namespace

profile::profile() : handle_(af::calls::fetch(kiln_start_profile)), is_seen_(false) {}

profile::~profile() {
  char* text = nullptr;
  if (!is_seen_ && kiln_get_profile_table(&text, handle_) == AF_SUCCESS) std::fputs(text, stderr);
  af_free_host(text);
  kiln_release_profile(handle_);
}

void profile::stop() { af::calls::call(kiln_stop_profile, handle_); }

std::string profile::table() {
  is_seen_ = true;
  return taken_text(af::calls::fetch(kiln_get_profile_table, handle_));
}

void profile::save(const std::string& filename) {
  af::calls::call(kiln_save_profile, handle_, filename.c_str());
  is_seen_ = true;
}

std::string explain(const af::array& in, kiln_explain_format format) {
  af_array handle = in.get();
  return taken_text(af::calls::fetch(kiln_explain, 1U, &handle, format));
}

std::string explain(const std::vector<af::array>& arrays, kiln_explain_format format) {
  std::vector<af_array> handles;
  handles.reserve(arrays.size());
  for (const af::array& each : arrays) handles.push_back(each.get());
  return taken_text(af::calls::fetch(kiln_explain, static_cast<unsigned>(handles.size()),
                                     handles.data(), format));
}

}  // namespace kiln
