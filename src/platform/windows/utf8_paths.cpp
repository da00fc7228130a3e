// Kiln's text is UTF-8, and so is what std::filesystem::path gives. But GCC 12.2 makes a path from
// text a byte at a time. cmake/windows.cmake has the linker put this in place of that conversion.
#include <locale>

#include "platform/windows/win32.h"

// As std::codecvt<wchar_t, char, std::mbstate_t>::do_in.
extern "C" std::codecvt_base::result __wrap__ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_(
    const void* /*facet*/, std::mbstate_t& /*state*/, const char* from, const char* from_end,
    const char*& from_next, wchar_t* to, wchar_t* to_end, wchar_t*& to_next) {
  const std::wstring letters = kiln::win32::wide({from, from_end});
  const bool fits = std::ssize(letters) <= to_end - to;
  from_next = fits ? from_end : from;
  to_next = fits ? to + letters.copy(to, letters.size()) : to;
  return fits ? std::codecvt_base::ok : std::codecvt_base::partial;
}
