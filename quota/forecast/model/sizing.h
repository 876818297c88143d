#pragma once

#include "quota/forecast/model/family.h"
#include "quota/forecast/model/injection.h"

namespace allot::forecasting {

// A template's pod before LimitRanger sees it, by what Injectors declare and what the workload's stored pods show.
struct Sizing {
  PodSpec spec;
  Injection injection;
  std::string resizing;  // A sentence on the sizes that a VerticalPodAutoscaler sets, if it sets any.
  std::vector<std::string> missing_classes;

  // `before` is the version that made the stored pods, or null.
  Sizing(const ClusterFacts& facts, const Workload& workload, const PodTemplate& pods, const Workload* before,
         const Family& family);
};

}  // namespace allot::forecasting
