// Where a program's time went: a table with advice, and a trace for Perfetto.
#pragma once

#include <filesystem>

#include "runtime/recorder.h"

namespace kiln {

// The activities that have one kind, name, origin and device.
struct ProfileRow {
  ActivityKind kind;
  std::string name;
  Device* device;
  const Origin* origin;
  std::vector<const Origin*> fused;
  DType type;
  Index calls = 0;
  double seconds = 0, bytes = 0, operations = 0;
  bool is_estimated = false;  // Not every call was timed.

  // The share of its time that the device's best speeds would need. Asking may measure those.
  std::optional<double> roofline() const;
  // Such as "solver.py:12,14-16", with the lines of all that its kernel computes.
  std::string place() const;
};

// It records from its making until `stop`, which each of the others calls first.
class Profile {
 public:
  Profile();

  void stop();
  double seconds();
  // The longest first.
  const std::vector<ProfileRow>& rows();
  std::string table();
  void write_trace(const std::filesystem::path& path);

 private:
  Recorder recorder_;
  std::mutex mutex_;
  std::optional<std::vector<ProfileRow>> rows_;
};

// Front ends call this before their work. With KILN_PROFILE, the first call starts a profile that
// is written as the process ends.
void start_profile_if_asked();

// These three are the profile's own parts.
std::vector<std::string> advice_on(std::span<const ProfileRow> rows, double seconds);
std::string table_of(std::span<const ProfileRow> rows, double seconds);
void write_trace(const Recorder& recorder, const std::filesystem::path& path);

// As a table shows them, such as "3,000", "1.25 ms" and "67.1 MB".
std::string count_text(Index count);
std::string time_text(double seconds);
std::string bytes_text(double bytes);

}  // namespace kiln
