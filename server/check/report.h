#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/objects/resource_list.h"
#include "quota/forecast/forecast.h"

namespace allot {

// All that a check has to say. Its text is as the user wrote it: the printers escape it.
struct Report {
  using Severity = allot::Severity;

  struct Subject {
    std::string kind;
    std::string ns;
    std::string name;
  };
  struct Finding {
    Severity severity = Severity::error;
    std::string file;
    std::size_t line = 0;
    Subject subject;
    std::string message;
  };
  struct WorkloadUsage {
    Subject subject;
    std::int64_t replicas = 0;
    std::int64_t fit = 0;
    std::string_view rollout;
    ResourceList steady;
    ResourceList peak;
  };
  struct QuotaLine {
    std::string name;
    Quantity hard;
    std::optional<Quantity> used;    // None for a key that is not counted.
    std::optional<Quantity> needed;  // What the whole bundle would use, if that is more than `hard` lets it.
  };
  struct QuotaUsage {
    Subject subject;
    std::vector<QuotaLine> resources;
  };

  std::size_t objects = 0;
  std::vector<Finding> findings;
  std::vector<WorkloadUsage> workloads;
  std::vector<QuotaUsage> quotas;  // Once all that fits is stored.
  std::vector<std::string> notes;

  std::size_t count(Severity severity) const;
};

std::string report_as_text(const Report& report, bool colour);
std::string report_as_json(const Report& report);

}  // namespace allot
