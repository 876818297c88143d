#pragma once

#include <variant>

#include "quota/charge/other_charges.h"
#include "quota/charge/pod_charge.h"

namespace allot {

// All that quotas read of one object. Nothing else in quota/ looks at an object's fields to measure it, so objects with
// equal charges are alike to every quota.
struct Charge {
  std::string resource;
  std::int32_t copies = 0;  // How many such objects it stands for.
  std::variant<BareCharge, PodCharge, ClaimCharge, ServiceCharge, DeviceCharge, NamespaceCharge> kind;

  Charge() = default;
  Charge(const Object& object);  // Implicit: an object may be given wherever its charge is wanted.

  // The stored form is further members of the object that `out` is writing, or that `stored` holds.
  Charge(std::string_view of_resource, const Field& stored);
  void write(JsonWriter& out) const;

  // Null for a charge of another kind.
  const PodCharge* pod() const { return std::get_if<PodCharge>(&kind); }

  // What it uses under a meter, if it is in the quota's scopes and is charged to `pools`.
  Quantity measure(const Meter& meter, PoolSet pools = every_pool) const;
  // The same for one of its copies.
  Quantity measure_one(const Meter& meter, PoolSet pools) const;
  // Every key under which it uses something, sorted.
  std::vector<std::string> keys_used() const;

  // Only pods and claims are in any scope.
  bool is_in(const Requirement& scope) const;
  // Whether every scope that holds one of the two holds the other.
  bool has_same_scopes(const Charge& other) const;

  // The least charge that no quota takes for less than either. Nothing if they differ in more than amounts.
  std::optional<Charge> maximum(const Charge& other) const;
  // About how many bytes it holds of lists. See Object::weight.
  std::size_t weight() const;
  bool operator==(const Charge&) const = default;
};

}  // namespace allot
