#pragma once

#include <catch2/catch.hpp>

#include "reviews.h"
#include "server/webhook/rules/reporting/reports.h"

namespace allot::reporting_test {

using namespace std::chrono_literals;

inline const Instant start = Instant() + 1h;

// A ClusterQuota over the namespaces with the label `team: NAME`.
inline ObjectPtr cluster_quota(const std::string& name, const std::string& spec) {
  return sample::object(Quota::cluster_resource_name,
                        fmt::format("{{'metadata':{{'name':'{0}','uid':'{0}'}},'spec':{{'namespaceSelector':"
                                    "{{'matchLabels':{{'team':'{0}'}}}},{1}}}}}",
                                    name, spec));
}

inline ObjectPtr member_of(const std::string& team, const std::string& ns, const std::string& more_labels = "") {
  return sample::team_namespace(ns, "'team':'" + team + "'" + more_labels);
}

// A leader's Reports, and a clock.
struct Leader {
  Judge judge;
  Reports reports{judge, {.home = "home", .wakes = true}};
  Surroundings surroundings{.registration = {.is = Registration::Is::missing}, .home = "home"};
  Instant now = start;
  std::uint64_t term = 1;
  int pods = 0;

  void add_pod(const std::string& ns, const std::string& cpu = "1") {
    judge.state.put(sample::pod({fmt::format("pod-{}", ++pods), cpu, ns}));
  }

  auto next_of(auto& queue) {
    if constexpr (requires { queue.next(now); })
      return queue.next(now);
    else
      return queue.next(surroundings, now);
  }

  // As the publisher does, with an API server that answers at once. `write(const Job&)` gives the result of each write.
  // Returns how many there were.
  int publish(auto& queue, Duration time, auto write, const std::function<void()>& meanwhile = {}) {
    int writes = 0;
    for (const Instant end = now + time; now < end;) {
      if (meanwhile) meanwhile();
      reports.tick(term, now);
      auto job = next_of(queue);
      if (job) {
        queue.on_done(*job, write(*job), now);
        ++writes;
      }
      now = std::clamp<Instant>(queue.next_at(), now + 1ms, now + 100ms);
    }
    return writes;
  }
};

}  // namespace allot::reporting_test
