#include "admission/response.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"

namespace allot {
namespace {

void write_status(const Verdict& verdict, std::string& out) {
  out +=
      fmt::format(R"(,"status":{{"status":"Failure","code":{},"reason":"{}","message":)", verdict.code, verdict.reason);
  append_json_string(out, printable(verdict.denials.front(), max_denial_bytes));
  if (verdict.code == 429) out += R"(,"details":{"retryAfterSeconds":1})";
  out += '}';
}

}  // namespace

std::vector<std::string> fit_warnings(const std::vector<std::string>& warnings) {
  constexpr std::size_t longest = 1024;
  constexpr std::size_t room_for_count = 64;
  std::vector<std::string> fitted;
  std::size_t used = room_for_count;
  for (std::size_t index = 0; index < warnings.size(); ++index) {
    std::string line = printable(warnings[index], longest);
    if (line.empty() || std::find(fitted.begin(), fitted.end(), line) != fitted.end()) continue;
    used += line.size();
    if (used > max_warning_bytes) {
      fitted.push_back(fmt::format("and {} more: `allot check` lists them all", warnings.size() - index));
      break;
    }
    fitted.push_back(std::move(line));
  }
  return fitted;
}

void write_response(std::string_view uid, const Verdict& verdict, std::string& out) {
  out = R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":)";
  append_json_string(out, uid);
  out += verdict.allowed() ? R"(,"allowed":true)" : R"(,"allowed":false)";
  if (!verdict.allowed()) write_status(verdict, out);
  if (const auto warnings = fit_warnings(verdict.warnings); !warnings.empty()) {
    out += R"(,"warnings":)";
    for (const std::string& warning : warnings) {
      out += &warning == warnings.data() ? '[' : ',';
      append_json_string(out, warning);
    }
    out += ']';
  }
  if (!verdict.audited.empty()) {
    out += R"(,"auditAnnotations":{"would-deny":)";
    append_json_string(out, printable(join(verdict.audited, "; "), max_warning_bytes));
    out += '}';
  }
  out += "}}\n";
}

}  // namespace allot
