// Makes the calls that Kiln depends on fail, from outside the library.
#pragma once

#include <string_view>

// "heap" fails one `new`. "memory", "compile" and "launch" fail that call of a back end and all
// after it, since Kiln may try again.
void fail_after(std::string_view kind, long good_calls);

// False if no call had failed yet.
bool stop_failing();
