#pragma once

#include <optional>

#include "quota/forecast/forecaster.h"
#include "server/commands/check/input/bundle.h"

namespace allot {

// What would become of one manifest.
struct Outcome {
  const Entry* entry = nullptr;
  ObjectPtr object;  // As it would be stored. For an autoscaler's target or the like, that stored workload.
  bool admitted = true;
  Findings errors;
  Findings warnings;
  std::optional<std::string> remark;
  std::optional<Forecast> forecast;

  bool has_error() const { return !errors.empty() || (forecast && forecast->has_error()); }
};

// Asks every handler, whatever the others said and whatever the namespace's mode. It stores nothing.
std::pair<Review, Outcome> try_entry(const Entry& entry, Judge& judge);

}  // namespace allot
