#pragma once

#include <vector>

#include "admission/chain.h"
#include "admission/state.h"
#include "limits/volume_slots.h"
#include "quota/forecast/forecaster.h"
#include "quota/handler.h"
#include "quota/ledger.h"

namespace allot {

struct JudgeSettings {
  Mode mode = Mode::enforce;
  bool deny_bindings = false;
  QuotaSettings quota;
};

// The state, all that follows it, and the handlers in order. `serve`, `check`, `status` and the tests each have one.
// It takes no lock.
class Judge {
 public:
  static constexpr std::string_view forecast_handler = "forecast";

  explicit Judge(JudgeSettings chosen = {});
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;

  // Sets the context's mode from the settings and the namespace, and runs the chain.
  Verdict judge(const Review& review, Context context);

  // For callers that pick handlers or the mode themselves.
  const std::vector<Handler>& handlers() const { return handlers_; }

  // Changes the state as the API server would after allowing `review`.
  void store(const Review& review);

  JudgeSettings settings;
  State state;
  VolumeSlots volumes{state};
  Ledger ledger{state};
  Forecaster forecaster{state, ledger.totals(), volumes, settings.quota};

 private:
  std::vector<Handler> list_handlers();

  std::vector<Handler> handlers_;
};

}  // namespace allot
