#pragma once

#include <memory>
#include <vector>

#include "admission/state.h"
#include "quota/charge/pools.h"
#include "quota/keys/meter.h"

namespace allot {

// One amount for each meter.
using Amounts = std::vector<Quantity>;

// The Kubernetes whose answers allot gives where no API server says which it is.
inline constexpr int assumed_minor_version = 34;

// How one ResourceQuota, or one ClusterQuota with its shares, measures objects. It does not change once it is in use.
class Metering {
 public:
  // With a meter for each key of `hard`, in its order. A ResourceQuota counts devices as Kubernetes 1.`minor` does.
  Metering(std::shared_ptr<const Quota> root, const State& state, int minor);

  const Quota& root() const { return *root_; }
  const std::vector<Meter>& meters() const { return meters_; }
  const std::vector<Quota::Pool>& pools() const { return root_->division.pools; }
  bool has_pool_keys() const { return has_pool_keys_; }
  // Those that any meter looks at, sorted.
  const std::vector<std::string>& resources() const { return resources_; }

  Meter meter_for(std::string_view key, const State& state) const;
  void add(Meter meter);

  // Whether any key looks at `resource`, and whether `object` is besides in every scope.
  bool looks_at(std::string_view resource) const;
  bool covers(const Object& object) const;

  // The pools that `object` is charged to, by the Nodes of `state`.
  PoolSet pools_of(const Object& object, const State& state) const;
  bool is_in_pool(std::size_t meter, PoolSet pools) const {
    return pool_bits_[meter] == 0 || (pool_bits_[meter] & pools) != 0;
  }

  // What an object uses that is covered and is charged to `pools`.
  Quantity measure(std::size_t meter, const Object& object, PoolSet pools) const {
    return is_in_pool(meter, pools) ? meters_[meter].measure(object) : Quantity();
  }
  // The same for every meter, and for any object.
  Amounts measure(const Object& object, const State& state) const;

  // Whether usage that was counted by one holds for the other.
  bool counts_like(const Metering& other) const;

 private:
  std::shared_ptr<const Quota> root_;
  int minor_;
  std::vector<Meter> meters_;
  std::vector<PoolSet> pool_bits_;
  std::vector<std::string> resources_;
  bool has_pool_keys_ = false;
};

}  // namespace allot
