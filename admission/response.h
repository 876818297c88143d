#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admission/verdict.h"

namespace allot {

// Past this many characters in all, the API server cuts every warning short.
inline constexpr std::size_t max_warning_bytes = 4096;
inline constexpr std::size_t max_denial_bytes = 16384;

// The warnings as the API server will pass them on whole: one line each, none twice, and a count of any left out.
std::vector<std::string> fit_warnings(const std::vector<std::string>& warnings);

// Replaces `text` with the AdmissionReview that answers request `uid`. Any action but allow is a denial.
void write_response(std::string_view uid, const Verdict& verdict, std::string& text);

}  // namespace allot
