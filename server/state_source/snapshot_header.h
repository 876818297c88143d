#pragma once

#include "admission/json/writer.h"
#include "server/manifests/manifests.h"
#include "server/state_source/source.h"

namespace allot {

// The first item of a snapshot's List. It says when and how far the cluster was read. Its format is version 1.

bool is_snapshot_header(const Manifest& manifest);

// `custom_kinds` has each kind.group with its resource.
std::string write_snapshot_header(const Judge& judge, const LoadedSource& loaded,
                                  const std::map<std::string, std::string>& custom_kinds, WallTime now);
// Throws BadInput.
void read_snapshot_header(const Field& header, Judge& judge, LoadedSource& loaded);

}  // namespace allot
