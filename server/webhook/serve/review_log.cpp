#include "server/webhook/serve/review_log.h"

#include "admission/base/text.h"
#include "server/system/log.h"

namespace allot {

void log_verdict(const Review& review, const Verdict& verdict) {
  const Findings& objections = verdict.allowed() ? verdict.let_pass : verdict.denials;
  const bool objected = !objections.empty() || !verdict.audited().empty();
  const log::Level level = objected ? log::Level::info : log::Level::debug;
  if (!log::enabled(level)) return;
  const Finding none;
  const Finding& first = objections.empty() ? none : objections.front();
  const std::vector<std::string> audited = verdict.audited();
  const std::string cause = verdict.denial().value_or(join(audited.empty() ? verdict.told() : audited, "; "));
  log::write(
      level,
      !verdict.allowed() ? "denied"
      : objected         ? "would deny"
                         : "allowed",
      {{"handler", verdict.handler},
       {"code", verdict.allowed() ? "" : std::to_string(verdict.code)},
       {"operation", operation_name(review.operation)},
       {"resource", review.resource},
       {"subresource", review.subresource},
       {"namespace", review.ns},
       {"name", review.name},
       {"workload", review.workload},
       {"quota", first.quota.resource == Quota::share_resource_name ? qualified_name(first.quota.ns, first.quota.name)
                                                                    : first.quota.name},
       {"key", first.key},
       {"user", review.user},
       {"dryRun", review.dry_run ? "true" : ""},
       {"uid", review.uid},
       {"cause", cause}});
}

}  // namespace allot
