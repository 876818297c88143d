#pragma once

#include <string>
#include <string_view>

namespace allot {

// The certificates of `first`, then those of `second` that it lacks. What cannot be read holds none.
std::string merge_bundles(std::string_view first, std::string_view second);

// Whether a client that trusts `bundle` takes this chain from a server, for `host` unless that is empty.
bool bundle_trusts(std::string_view bundle, std::string_view chain, const std::string& host);

bool bundle_includes(std::string_view bundle, std::string_view part);

// A bundle of several replicas, which have different CAs while a certificate's source changes. Each adds its own at
// once. A CA goes only after a proposal to drop it has stood for a while, and a replica that needs it withdraws that.
struct SharedBundle {
  std::string trusted;
  std::string proposed;  // What would be left. Empty if nothing is proposed.

  bool operator==(const SharedBundle&) const = default;
};

// What a replica with these `authorities`, which serves `chain`, makes of it. `has_stood` says that it has not changed
// for long enough that every replica has seen it.
SharedBundle next_shared_bundle(const SharedBundle& stored, std::string_view authorities, std::string_view chain,
                                bool has_stood);

}  // namespace allot
