#pragma once

#include <optional>
#include <string>

#include "admission/state.h"

namespace allot {

// For a second after a CRD gains a field, an open watch still shows objects without it, and then ends. So after a watch
// that showed an edit or ended early, the objects must be read again, though their versions are the same.
inline bool may_be_pruned(std::string_view resource) { return resource.ends_with(".allot.dev"); }

// How the list and watch of one resource are doing, and what to do next. Events and times go in; it does no I/O.
class WatchHealth {
 public:
  // No quota can be judged without an essential kind. Trouble with any other costs only the checks that read it.
  enum class Need { essential, optional };
  enum class Trouble { none, failing, forbidden, not_served, not_countable };
  enum class Found { served, absent, not_countable };

  struct Step {
    enum class Action { discover, list, watch, clear };

    Action action;
    ResourceVersion from = 0;
    std::chrono::seconds length{};  // After which the server is to end the watch,
    Duration limit{};               // and after which, from its first byte, it counts as silent.
  };
  struct Failure {
    int status = 0;
    bool timed_out = false;
    std::string message;
  };

  // A cache is current for `patience` after the API server last proved it so.
  WatchHealth(std::string resource, Need need, bool has_known_path, Duration patience);

  // `jitter` is from 0 to 1.
  Step next(Instant now, double jitter);

  void on_discovered(Found found, std::string cause, Instant now);
  void on_page(Instant now);
  void on_object(ResourceVersion version) { newest_ = std::max(newest_, version); }
  void on_listed(ResourceVersion version, Instant now);
  void on_cleared(Instant now);
  void on_opened(Instant now);
  void on_event(ResourceVersion version, Instant now);
  // The watch has shown a new object or a change to more than a status, and fields may be missing from it.
  void on_doubtful_edit() { must_list_ = true; }
  // False if it ended early, and so proved nothing.
  bool on_ended(Instant now);
  void on_failure(const Failure& failure);
  // The pause after that failure. `jitter` is from 0 to 1.
  Duration retry_pause(double jitter) const;

  // What a new leader needs of this cache before it reserves.
  void require_version(ResourceVersion version, Instant now);
  void require_list(Instant now);
  // True, once, if the version that is required is too long in coming, and a list is to be made for it.
  bool gives_up_waiting(Instant now);
  // The watch has not shown a write that is known to be stored. True if a list is to be made for that.
  bool on_lag(Instant now);

  const std::string& resource() const { return resource_; }
  bool is_essential() const { return need_ == Need::essential; }
  bool is_tried() const { return listed_ || (is_absent() && !must_clear_) || (!is_essential() && is_failing()); }
  bool is_listed() const { return listed_.has_value(); }
  bool is_open() const { return opened_.has_value(); }
  // The cache is being replaced by a list, which may be slow but is not known to be broken.
  bool is_listing_again(Instant now) const;
  bool is_behind() const { return needs_list() || reached_ < must_reach_; }
  bool is_failing() const { return trouble_ == Trouble::failing || trouble_ == Trouble::forbidden; }
  bool is_absent() const { return trouble_ == Trouble::not_served || trouble_ == Trouble::not_countable; }
  Trouble trouble() const { return trouble_; }
  const std::string& cause() const { return cause_; }
  Instant heard() const { return heard_; }
  Instant current_until() const;
  ResourceVersion reached() const { return reached_; }
  Coverage coverage(Instant now) const;

  // What a successor must see. The reservations for these writes are gone.
  ResourceVersion version_to_hand_over() const;

 private:
  bool needs_list() const { return !listed_ || *listed_ < must_list_after_; }
  void prove(Instant now);

  std::string resource_;
  Need need_;
  Duration patience_;
  bool must_discover_;
  bool must_list_ = true;
  bool must_clear_ = false;
  Trouble trouble_ = Trouble::none;
  std::string cause_;
  std::optional<int> failed_with_;  // The status of the last failure since the last proof.
  Duration retry_step_{};

  std::optional<Instant> listed_;  // When the last whole list began.
  Instant began_;                  // The step under way.
  bool listing_ = false;
  bool pages_prove_ = false;
  std::optional<Instant> opened_;
  Step watch_{Step::Action::watch};
  bool progressed_ = false;

  ResourceVersion reached_ = 0;  // The cache has every write up to here.
  ResourceVersion newest_ = 0;   // The newest write that it has seen.
  Instant heard_ = Instant::min();
  Instant list_trusted_until_ = Instant::min();

  ResourceVersion must_reach_ = 0;
  Instant must_reach_since_;
  Instant must_list_after_ = Instant::min();
  Instant next_list_for_lag_ = Instant::min();
};

}  // namespace allot
