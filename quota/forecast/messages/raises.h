#pragma once

#include <map>

#include "quota/forecast/model/forecast.h"

namespace allot {

// A raise that helps only one workload is taken by whichever asks first. This class adds up what all workloads lack.
class Raises {
 public:
  void add(const std::vector<Demand>& demands);

  // Makes each raise that `forecast` advises enough for all workloads.
  // The forecast's own demands must have been added.
  void widen(Forecast& forecast) const;

  // The `hard` with which nothing is blocked, for the limit of one demand that was added.
  Quantity enough_for(const Demand& demand) const;

 private:
  struct Total {
    Quantity unmet;
    Quantity headroom;
  };
  std::map<std::uint64_t, Total> totals_;
};

// The `hard` to advise, in the units of the quota's author. A reserve that is a percentage takes its part of a raise.
Quantity hard_to_advise(const Demand& demand);

// "q to 5 (also pods to 7, pods in quota r to 9)": the first, then every other that is past its limit.
std::string say_raise(const std::vector<Demand>& raise);

}  // namespace allot
