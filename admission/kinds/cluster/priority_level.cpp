#include "admission/kinds/cluster/priority_level.h"

#include "admission/base/text.h"
#include "admission/kinds/metadata_faults.h"

namespace allot {
namespace {

constexpr std::int32_t default_shares = 30;
constexpr PriorityLevel::Queuing default_queuing{.queues = 64, .hand_size = 8, .length_limit = 50};

// Where the API cannot tell zero from absent, zero means the default.
std::int32_t nonzero_or(const Field& field, std::int32_t otherwise) {
  const std::int32_t value = field.integer32().value_or(0);
  return value != 0 ? value : otherwise;
}

PriorityLevel::Limited read_limited(const Field& field, std::int32_t shares) {
  const Field response = field["limitResponse"];
  PriorityLevel::Limited limited{.seats = {shares, nonzero_or(field["lendablePercent"], 0)},
                                 .borrowing_limit_percent = field["borrowingLimitPercent"].integer32(),
                                 .response = response["type"].string()};
  if (const Field queuing = response["queuing"])
    limited.queuing = {.queues = nonzero_or(queuing["queues"], default_queuing.queues),
                       .hand_size = nonzero_or(queuing["handSize"], default_queuing.hand_size),
                       .length_limit = nonzero_or(queuing["queueLengthLimit"], default_queuing.length_limit)};
  return limited;
}

}  // namespace

// The items of a list carry no apiVersion.
std::string_view read_flow_control_version(const Field& field) {
  const std::string_view text = field.text();
  const std::string_view version = text.empty() ? "v1" : text.substr(text.find('/') + 1);
  if (version != "v1" && flow_control_removed_in(version).empty())
    field.fail(in_quotes(text) + " is not a version of this kind (use flowcontrol.apiserver.k8s.io/v1)");
  return version;
}

std::string_view flow_control_removed_in(std::string_view version) {
  if (version == "v1beta1") return "1.26";
  if (version == "v1beta2") return "1.29";
  if (version == "v1beta3") return "1.32";
  return {};
}

void read_body(const Field& object, const ReadOptions& /*options*/, PriorityLevel& level) {
  constexpr std::string_view nominal = "nominalConcurrencyShares";
  constexpr std::string_view assured = "assuredConcurrencyShares";
  const Field metadata = object["metadata"];
  const Field spec = object["spec"];
  level.version = read_flow_control_version(object["apiVersion"]);
  level.generation = metadata["generation"].integer().value_or(0);
  level.metadata_faults = metadata_faults(metadata, level.name);
  for (const Field condition : object["status"]["conditions"].items())
    level.condition_types.push_back(condition["type"].string());

  bool annotated = false;
  for (const auto& [key, value] : metadata["annotations"].members())
    annotated = annotated || key == PriorityLevel::zero_shares_annotation;
  const bool keeps_zero = annotated && level.version == "v1beta3";
  level.has_forbidden_annotation = annotated && !keeps_zero;

  level.spec.type = spec["type"].text();
  level.shares_field = level.version == "v1beta1" || level.version == "v1beta2" ? assured : nominal;
  if (const Field limited = spec["limited"]) {
    const Field shares = limited[level.shares_field];
    level.spec.limited =
        read_limited(limited, level.version == "v1" ? shares.integer32().value_or(default_shares)
                                                    : nonzero_or(shares, keeps_zero ? 0 : default_shares));
    const std::string_view other = level.shares_field == nominal ? assured : nominal;
    if (limited[other]) level.ignored_shares_field = other;
  }
  if (const Field exempt = spec["exempt"])
    level.spec.exempt = {nonzero_or(exempt[nominal], 0), nonzero_or(exempt["lendablePercent"], 0)};
}

}  // namespace allot
