#pragma once

#include <prometheus/metric_family.h>

#include <map>

#include "admission/base/text.h"

namespace allot {

// The series of one scrape that are read when it is made. One whose name ends in _total is a counter.
class Gauges {
 public:
  void set(std::string_view name, std::string_view help, auto value, const NamedValues& labels = {}) {
    prometheus::MetricFamily& family = families_[name];
    if (family.name.empty())
      family = {std::string(name), std::string(help),
                name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge};
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    for (const auto& [label, text] : labels) metric.label.push_back({label, printable(text, 512)});
    metric.gauge.value = metric.counter.value = static_cast<double>(value);
  }

  std::vector<prometheus::MetricFamily> take() && {
    std::vector<prometheus::MetricFamily> all;
    all.reserve(families_.size());
    for (auto& [name, family] : families_) all.push_back(std::move(family));
    return all;
  }

 private:
  std::map<std::string_view, prometheus::MetricFamily> families_;
};

}  // namespace allot
