#pragma once

#include <functional>
#include <optional>
#include <string>

#include "admission/objects/object.h"
#include "server/kube/client.h"

namespace allot {

// The Lease `allot`, as far as allot reads and writes it.
struct Lease {
  std::string resource_version;  // Empty for one that is yet to be created.
  std::string holder;            // ADDRESS_ID. Empty once released.
  std::chrono::seconds duration{};
  std::string acquire_time;
  std::int64_t transitions = 0;
  Duration commit_window{};  // The holder's, which its successor must wait out.
  std::string handover;      // Left by a clean release.

  std::string holder_address() const { return holder.substr(0, holder.rfind('_')); }
};

// Each call throws ApiError if it gets no usable answer within `timeout`.
class LeaseStore {
 public:
  LeaseStore(std::string ns, std::chrono::milliseconds timeout) : ns_(std::move(ns)), timeout_(timeout) {}

  std::optional<Lease> get(Client& client) const;

  // Creates or replaces it, and returns it as stored. Nothing if someone else has written or deleted it meanwhile.
  std::optional<Lease> put(Client& client, const Lease& lease) const;

  // Calls `on_change` with the Lease as it is and as it becomes (nothing, once deleted), until that returns false or
  // `length` has passed.
  void watch(Client& client, std::chrono::seconds length,
             const std::function<bool(const std::optional<Lease>&)>& on_change) const;

 private:
  std::string collection() const;

  std::string ns_;
  std::chrono::milliseconds timeout_;
};

}  // namespace allot
