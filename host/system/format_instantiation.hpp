// In C++23, libstdc++ 16 instantiates its formatter in every translation unit that calls
// std::format, at five seconds each. The build includes this header everywhere, so that only
// format_instantiation.cpp does.
#pragma once

#include <format>

#if _GLIBCXX_RELEASE == 16
extern template std::format_context::iterator std::__format::__do_vformat_to<char, 1>(
    std::format_context::iterator, std::string_view, std::format_context&);
#endif
