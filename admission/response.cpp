#include "admission/response.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

void write_status(const Verdict& verdict, JsonWriter& out) {
  out.member("status", "Failure");
  out.member("code", verdict.code);
  out.member("reason", verdict.reason);
  out.member("message", printable(*verdict.denial(), max_denial_bytes));
  if (verdict.code == 429 && verdict.client_retries) out.object("details", [&] { out.member("retryAfterSeconds", 1); });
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

void write_response(std::string_view uid, const Verdict& verdict, std::string& text) {
  text = json_object([&](JsonWriter& out) {
    out.member("apiVersion", "admission.k8s.io/v1");
    out.member("kind", "AdmissionReview");
    out.object("response", [&] {
      out.member("uid", uid);
      out.member("allowed", verdict.allowed());
      if (!verdict.allowed()) out.object("status", [&] { write_status(verdict, out); });
      if (const auto warnings = fit_warnings(verdict.told()); !warnings.empty()) out.values("warnings", warnings);
      if (const auto audited = verdict.audited(); !audited.empty())
        out.object("auditAnnotations",
                   [&] { out.member("would-deny", printable(join(audited, "; "), max_warning_bytes)); });
    });
  });
  text += '\n';
}

}  // namespace allot
