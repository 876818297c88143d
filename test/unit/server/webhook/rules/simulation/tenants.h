#pragma once

#include <list>

#include "process.h"
#include "promises.h"

namespace allot::simulation {

// What a run has beside the tree.
struct Features {
  int reserve = 0;  // In cpu, of the ClusterQuota.
  bool groups = false;
};

// Writes pods as an API server does, by way of the webhook, and holds what comes of it against the plain rules.
class Tenants {
 public:
  struct Write {
    std::string ns;
    std::string name;  // A new one if it is empty.
    int cpu = 1;
    bool from_controller = true;
    bool resizes = false;
    Duration commit_delay = 1ms;  // From the answer. If that is past the commit window, it is never stored.
    Process* replica = nullptr;   // The one that the API server has a connection to. Otherwise the Service picks.
    Purpose purpose = Purpose::plain;
  };
  // The code of the verdict, or 500 if the webhook's call failed.
  using Told = std::function<void(int code)>;

  Tenants(World& world, const plain::Policy& policy, Features features, Duration commit_window);

  void send(const Write& write, Told told = {});
  // Any kind of write, or a delete.
  void act_at_random(int slow_percent);
  // Gives some share another floor, as an administrator may.
  void edit_floor();
  // The create as it is, or turned into one of those that the run's features are for.
  Write of_any_purpose(Write create);
  // For a new pod, by what is stored.
  bool has_room(const Write& create) const;
  bool has_writes_in_flight() const;

  // The first broken promise, if any.
  const std::string& fault() const { return fault_; }
  int allowed() const { return allowed_; }
  int refused() const { return refused_; }
  int allowed_into_reserve() const { return allowed_into_reserve_; }
  int allowed_into_kept_room() const { return allowed_into_kept_room_; }

 private:
  struct Request {
    Review review;
    plain::Amounts amounts;
    Instant began;
    Duration commit_delay;
    Told told;
  };

  void call_webhook(const std::shared_ptr<Request>& request, Process* replica, int tries_left);
  void on_allowed(const std::shared_ptr<Request>& request);
  bool can_be_stored(const Request& request) const;
  Census census(bool with_allowed) const;
  void check(bool with_allowed);

  World& world_;
  plain::Policy policy_;
  const Features features_;
  Promises promises_;
  const Duration commit_window_;
  std::vector<std::string> namespaces_;
  std::list<std::shared_ptr<Request>> in_flight_;
  std::uint64_t writes_ = 0;
  int allowed_ = 0;
  int refused_ = 0;
  int allowed_into_reserve_ = 0;
  int allowed_into_kept_room_ = 0;
  std::string fault_;
};

}  // namespace allot::simulation
