#pragma once

#include "admission/verdict.h"

namespace allot {

// A finding about a manifest.
struct Remark : Finding {
  std::size_t line = 0;  // 0 for the manifest's first line.
};

inline Remark as_remark(Severity severity, Finding finding, std::size_t line = 0) {
  finding.severity = severity;
  return {std::move(finding), line};
}

}  // namespace allot
