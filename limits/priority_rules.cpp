#include "limits/priority_rules.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "admission/base/text.h"

namespace allot {
namespace {

using Faults = std::vector<std::string>;

constexpr std::int32_t max_queues = 10'000'000;
constexpr int max_hash_bits = 60;

void add_invalid(Faults& faults, std::string_view path, std::string_view field, std::int32_t value,
                 std::string_view cause) {
  faults.push_back(fmt::format("{}.{}: Invalid value: {}: {}", path, field, value, cause));
}

void add_unsupported(Faults& faults, std::string_view path, std::string_view value, std::string_view supported) {
  faults.push_back(fmt::format("{}: Unsupported value: {}: supported values: {}", path, in_quotes(value), supported));
}

void check_shares(Faults& faults, std::string_view path, std::string_view field, std::int32_t shares) {
  if (shares < 0) add_invalid(faults, path, field, shares, "must be a non-negative integer");
}

void check_lendable(Faults& faults, std::string_view path, std::int32_t percent) {
  if (percent < 0 || percent > 100)
    add_invalid(faults, path, "lendablePercent", percent, "must be between 0 and 100, inclusive");
}

void check_queuing(Faults& faults, const PriorityLevel::Queuing& queuing) {
  const auto add = [&](std::string_view field, std::int32_t value, std::string_view cause) {
    add_invalid(faults, "spec.limited.limitResponse.queuing", field, value, cause);
  };
  const auto [queues, hand, length] = queuing;
  if (length <= 0) add("queueLengthLimit", length, "must be positive");
  if (queues <= 0) add("queues", queues, "must be positive");
  if (queues > max_queues) add("queues", queues, fmt::format("must not be greater than {}", max_queues));
  if (hand <= 0) {
    add("handSize", hand, "must be positive");
  } else if (hand > queues) {
    add("handSize", hand, fmt::format("should not be greater than queues ({})", queues));
  } else if (std::log2(queues) * hand > max_hash_bits) {  // One hash must be enough to deal a hand of queues.
    add("handSize", hand,
        fmt::format("required entropy bits of deckSize {} and handSize {} should not be greater than {}", queues, hand,
                    max_hash_bits));
  }
}

// Kubernetes says "Limited" in two of these messages where it means "Queue", so each gets the fix as well.
void check_response(Faults& faults, const PriorityLevel::Limited& limited) {
  if (limited.response == "Reject") {
    if (limited.queuing)
      faults.emplace_back(
          "spec.limited.limitResponse.queuing: Forbidden: must be nil if limited.limitResponse.type is not Limited "
          "(remove it, or set the type to Queue)");
  } else if (limited.response != "Queue") {
    add_unsupported(faults, "spec.limited.limitResponse.type", limited.response, R"("Queue", "Reject")");
  } else if (!limited.queuing) {
    faults.emplace_back(
        "spec.limited.limitResponse.queuing: Required value: must not be empty if limited.limitResponse.type is "
        "Limited "
        "(type Queue needs it: write queuing: {} for the defaults)");
  } else {
    check_queuing(faults, *limited.queuing);
  }
}

void check_limited(Faults& faults, const PriorityLevel& level) {
  constexpr std::string_view path = "spec.limited";
  if (level.spec.exempt) faults.emplace_back("spec.exempt: Forbidden: must be nil if the type is Limited");
  if (!level.spec.limited) {
    faults.emplace_back("spec.limited: Required value: must not be empty when type is Limited");
    return;
  }
  const PriorityLevel::Limited& limited = *level.spec.limited;
  check_shares(faults, path, level.shares_field, limited.seats.shares);
  check_response(faults, limited);
  check_lendable(faults, path, limited.seats.lendable_percent);
  if (const std::int32_t percent = limited.borrowing_limit_percent.value_or(0); percent < 0)
    add_invalid(faults, path, "borrowingLimitPercent", percent, "if specified, must be a non-negative integer");
}

void check_exempt(Faults& faults, const PriorityLevel::Spec& spec) {
  if (spec.limited) faults.emplace_back("spec.limited: Forbidden: must be nil if the type is not Limited");
  if (!spec.exempt) return;
  check_shares(faults, "spec.exempt", "nominalConcurrencyShares", spec.exempt->shares);
  check_lendable(faults, "spec.exempt", spec.exempt->lendable_percent);
}

// The API server cannot run without these two levels, so their specs are fixed.
void check_mandatory(Faults& faults, const PriorityLevel& level) {
  const PriorityLevel::Spec catch_all{"Limited", PriorityLevel::Limited{.seats = {.shares = 5}, .response = "Reject"}};
  if (level.name == "exempt" && (level.spec.type != "Exempt" || level.spec.limited))
    faults.emplace_back(
        "spec: Invalid value: spec of 'exempt' except the 'spec.exempt' field must equal the fixed value (type "
        "Exempt)");
  if (level.name == "catch-all" && level.spec != catch_all)
    faults.emplace_back(
        "spec: Invalid value: spec of 'catch-all' must equal the fixed value (type Limited, 5 shares, limitResponse "
        "Reject, lendablePercent 0, no borrowingLimitPercent)");
}

}  // namespace

std::vector<std::string> priority_level_faults(const PriorityLevel& level) {
  Faults faults = level.metadata_faults;
  if (level.has_forbidden_annotation)
    faults.push_back(fmt::format("metadata.annotations: Forbidden: annotation '{}' is forbidden",
                                 PriorityLevel::zero_shares_annotation));
  const std::string& type = level.spec.type;
  if ((level.name == "exempt") != (type == "Exempt"))
    faults.push_back(fmt::format("spec.type: Invalid value: {}: must be 'Exempt' if and only if `name` is 'exempt'",
                                 in_quotes(type)));
  if (type == "Exempt") {
    check_exempt(faults, level.spec);
  } else if (type == "Limited") {
    check_limited(faults, level);
  } else {
    add_unsupported(faults, "spec.type", type, R"("Exempt", "Limited")");
  }
  check_mandatory(faults, level);
  return faults;
}

std::vector<std::string> priority_status_faults(const PriorityLevel& level) {
  Faults faults;
  std::set<std::string_view> seen;
  for (std::size_t index = 0; index < level.condition_types.size(); ++index) {
    const std::string& type = level.condition_types[index];
    if (!seen.insert(type).second)
      faults.push_back(fmt::format("status.conditions[{}].type: Duplicate value: {}", index, in_quotes(type)));
    if (type.empty()) faults.push_back(fmt::format("status.conditions[{}].type: Required value", index));
  }
  return faults;
}

}  // namespace allot
