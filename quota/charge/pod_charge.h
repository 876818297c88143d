#pragma once

#include <optional>

#include "admission/json/writer.h"
#include "admission/kinds/pods/pod.h"
#include "quota/keys/meter.h"

namespace allot {

// All that quotas read of a pod.
struct PodCharge {
  // What a quota's scopes ask about.
  struct Scopes {
    bool best_effort = false;
    bool has_deadline = false;
    bool cross_namespace_affinity = false;
    SharedName priority_class;
    bool operator==(const Scopes&) const = default;
  };
  // All that is not an amount. Two charges have a maximum only if these are equal.
  struct Traits {
    Scopes scopes;
    bool active = true;         // Any other pod counts only as an object.
    bool hashed_names = false;  // See `with_hashed_names`.
    SharedName node;
    Shared<Placement> placement;  // While it has no node.
    Shared<PodMarks> marks;
    bool operator==(const Traits&) const = default;
  };

  Traits traits;
  // See Meter::Sums. The last two are unset where they equal the first.
  Footprint sums;
  Footprint largest;
  Footprint most;
  Moment started;  // It is not stored: a write in flight is charged as if its pod had yet to start.

  explicit PodCharge(const Pod& pod);
  explicit PodCharge(const Field& stored);
  // Its stored form, as one member and as the members of that one.
  void write(JsonWriter& out) const {
    out.object("pod", [&] { write_members(out); });
  }
  void write_members(JsonWriter& out) const;

  Quantity measure(const Meter& meter) const;
  std::vector<std::string> likely_keys() const;
  bool is_in(const Requirement& scope) const;
  std::optional<PodCharge> maximum(const PodCharge& other) const;

  // Takes the larger of each amount, whatever the traits. Returns false if they would have too many names.
  bool raise_to(const PodCharge& other);
  // For a reservation that no quota reads the labels of, so that it travels light.
  void forget_labels();

  const PodLabels& labels() const { return traits.marks->labels; }
  const Resources& most_held() const { return most ? *most : *sums; }
  bool operator==(const PodCharge&) const = default;
};

}  // namespace allot
