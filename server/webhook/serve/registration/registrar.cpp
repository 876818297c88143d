#include "server/webhook/serve/registration/registrar.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "admission/json/parser.h"
#include "certs/base64.h"
#include "certs/bundle.h"
#include "certs/x509.h"
#include "server/kube/discovery.h"
#include "server/system/chore.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration registrar_tick = 100ms;
constexpr Duration usual_read_spacing = 2s;
// Anyone can ask for a read, by calling a wrong path, and a lead can ask for a write, by editing a share.
constexpr Duration least_read_spacing = 200ms;
constexpr Duration least_write_spacing = 500ms;
constexpr Duration configuration_timeout = 5s;
// The kubelet must probe a new replica, and the Service learn of it, before the first entry may fail closed.
constexpr Duration time_to_be_reachable = 3s;

std::string make_secret() {
  std::array<unsigned char, 16> bytes{};
  require_openssl(RAND_bytes(bytes.data(), bytes.size()) == 1, "cannot make a secret");
  std::string secret;
  for (const unsigned char byte : bytes) secret += fmt::format("{:02x}", byte);
  return secret;
}

std::string bundle_for(const StoredConfiguration& stored, const std::string& own_authorities) {
  std::string bundle;
  for (const std::string& one : stored.bundles) bundle = merge_bundles(bundle, from_base64(one).value_or(""));
  return to_base64(merge_bundles(bundle, own_authorities));
}

void log_entries(const std::vector<WebhookEntry>& entries) {
  const auto closed = std::count_if(entries.begin(), entries.end(), [](const auto& one) { return one.fails_closed; });
  log::info("registered {} webhook entries, of which {} fail closed", entries.size(), closed);
}

}  // namespace

Registrar::Registrar(Live& live, ApiServer& server, const Certificates& certificates, const std::string& configuration,
                     RegistrationOptions options)
    : live_(live),
      client_(server),
      certificates_(certificates),
      path_(webhook_configuration_path(configuration)),
      options_(std::move(options)) {
  live_.with([&](Replica& replica, Instant) {
    quota_settings_ = replica.judge().settings.quota;
    if (options_.is_on)
      replica.judge().state.observe([this](const ObjectPtr& old, const ObjectPtr& changed) { follow(old, changed); });
  });
}

void Registrar::start(const Executor& executor) {
  start_chore(executor, {.purpose = "keep allot's webhook configuration",
                         .step = [this] { return step(); },
                         .backoff = Backoff(500ms, 2s),
                         .wake = &paths_.read_wanted()});
}

void Registrar::follow(const ObjectPtr& old, const ObjectPtr& changed) {
  const auto* before = as<Quota>(old);
  const auto* after = as<Quota>(changed);
  const Quota* subject = after != nullptr ? after : before;
  if (subject == nullptr || (!subject->is_shared() && options_.entries.exempts(subject->ns))) return;
  changes_.push_back({subject->ref(), after != nullptr ? std::shared_ptr<const Quota>(changed, after) : nullptr,
                      before == nullptr || after == nullptr || !before->has_same_terms(*after)});
}

Task<std::optional<Duration>> Registrar::step() {
  const bool may_write = options_.is_on && look_at_replica();
  if (paths_.read_wanted().count() != reads_wanted_ || boot_now() >= read_at_ + usual_read_spacing) co_await read();
  if (may_write && stored_ && boot_now() >= next_write_) co_await write_if_needed();
  co_return options_.is_on ? registrar_tick : usual_read_spacing;
}

Task<> Registrar::read() {
  if (const Duration early = read_at_ + least_read_spacing - boot_now(); early > 0s) co_await sleep_for(early);
  reads_wanted_ = paths_.read_wanted().count();
  read_at_ = boot_now();
  const ApiRequest request{.path = path_, .timeout = configuration_timeout};
  const ApiResponse response = co_await client_.call(request);
  if (response.status != 404) response.require_ok("get");
  take_in(response, read_at_);
}

void Registrar::take_in(const ApiResponse& response, Instant sent_at) {
  Registration registration{.is = Registration::Is::missing};
  stored_.reset();
  if (response.ok()) {
    JsonParser parser = parser_for_stored();
    const Field configuration = parser.parse(response.body);
    stored_ = read_stored_configuration(configuration);
    registration = read_registration(configuration, quota_settings_.guarded_labels);
  }
  paths_.on_read(stored_ ? stored_->paths_in_use() : std::vector<std::string>(), sent_at);
  live_.with([&](Replica& replica, Instant) { replica.on_registration(std::move(registration)); });
}

// Returns whether this replica keeps the entries. One whose cache is stale might leave out a quota.
bool Registrar::look_at_replica() {
  std::vector<QuotaChange> changes;
  Circumstances found;
  std::uint64_t term = 0;
  const bool is_fit = live_.with([&](Replica& replica, Instant now) {
    changes.swap(changes_);
    term = replica.leadership().term_number();
    if (term != 0) {
      found.stands_in = replica.judge().settings.quota.enforce_resource_quota;
      for (const auto& [resource, watch] : replica.trust().watches()) found.watched.emplace(resource);
      for (const auto& [resource, kind] : replica.judge().descriptions())
        if (!kind->script || !kind->script->text.empty()) found.described.insert(resource);
    }
    return !replica.unfit(now);
  });

  for (QuotaChange& change : changes) {
    if (change.is_edit) wanted_.reset();
    if (change.quota)
      quotas_[change.ref] = std::move(change.quota);
    else
      quotas_.erase(change.ref);
  }
  if (found != circumstances_) wanted_.reset();
  circumstances_ = std::move(found);
  if (std::exchange(term_, term) != term) keeper_.emplace(options_.secret_lifetime);
  if (is_fit && !fit_since_) fit_since_ = boot_now();
  return is_fit && term != 0;
}

Task<> Registrar::write_if_needed() {
  const Instant now = boot_now();
  if (stored_->own_entries.empty() && options_.target.url.empty() && now < *fit_since_ + time_to_be_reachable)
    co_return;
  if (!wanted_) {
    quota_settings_.enforce_resource_quota = circumstances_.stands_in;
    PolicyNeeds needs = find_needs(quotas_, quota_settings_, circumstances_.watched);
    needs.workload_resources = circumstances_.described;
    wanted_ = plan_entries(options_.entries, needs);
  }
  const std::string secret = make_secret();
  std::optional<EntryKeeper::Write> write = keeper_->next(*stored_, *wanted_, secret, now);
  if (!write) co_return;

  next_write_ = now + least_write_spacing;
  const ApiRequest request{.method = "PATCH",
                           .path = path_ + "?fieldManager=allot",
                           .body = write_configuration_patch(*stored_, *write, options_.target,
                                                             bundle_for(*stored_, certificates_.authorities())),
                           .content_type = "application/merge-patch+json",
                           .timeout = configuration_timeout};
  ApiResponse response = co_await client_.call(request);
  if (response.status == 409 || response.status == 404) co_return co_await read();
  // A refusal may quote what was sent, and is logged.
  if (!response.ok()) {
    boost::replace_all(response.body, write->path, open_review_path);
    for (const std::string& former : write->former_paths) boost::replace_all(response.body, former, open_review_path);
  }
  response.require_ok("patch");
  take_in(response, now);
  if (keeper_->changes_entries(*write)) log_entries(write->entries);
  keeper_->on_written(std::move(*write), *stored_, boot_now());
}

}  // namespace allot
