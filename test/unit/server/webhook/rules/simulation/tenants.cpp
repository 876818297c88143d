#include "tenants.h"

#include "reviews.h"

namespace allot::simulation {
namespace {

constexpr Duration webhook_timeout = 3s;
constexpr std::string_view rescuer = "rescuer";

// The first letter of a pod's name tells its purpose. A ReplicaSet's pods start with its name.
constexpr std::string_view initials = "paudt";
constexpr std::string_view app_name = "a";

char initial_of(Purpose purpose) { return initials[static_cast<std::size_t>(purpose)]; }

Purpose purpose_of(std::string_view name) {
  const std::size_t index = initials.find(name.front());
  return index == std::string_view::npos ? Purpose::plain : static_cast<Purpose>(index);
}

// Reading JSON for each write would take most of the time.
const Review& create_of(int cpu, Purpose purpose) {
  static std::map<std::pair<int, Purpose>, Review> reviews;
  const auto [known, is_new] = reviews.try_emplace({cpu, purpose});
  Review& review = known->second;
  if (!is_new) return review;
  std::string text = sample::pod_text({"p", std::to_string(cpu)});
  if (const int size = group_size(purpose))
    text.insert(
        text.find("'name'"),
        fmt::format("'labels':{{'allot.dev/group':'of-{0}'}},'annotations':{{'allot.dev/group-size':'{0}'}},", size));
  review = sample::write("pods", text);
  if (purpose == Purpose::of_named_user) review.user = rescuer;
  if (purpose == Purpose::of_app) {
    review.user = "system:serviceaccount:kube-system:replicaset-controller";
    review.workload = fmt::format("ReplicaSet/{}", app_name);
  }
  return review;
}

std::shared_ptr<Object> app_in(const std::string& ns) {
  const std::string text = fmt::format(
      "{{'metadata':{{'namespace':'{0}','name':'{1}','uid':'{0}'}},'spec':{{'replicas':{2},'template':{3}}}}}", ns,
      app_name, app_replicas, sample::pod_text({"p"}));
  return read_object("replicasets.apps", JsonParser().parse(sample::json(text)), {});
}

std::shared_ptr<Object> with_reserve(const plain::Node& root, int cpu) {
  std::string text = root.text();
  if (cpu > 0)
    text.insert(text.find("'hard'"),
                fmt::format("'reserve':{{'amounts':{{'requests.cpu':{}}},'users':['{}']}},", cpu, rescuer));
  return read_object("clusterquotas.allot.dev", JsonParser().parse(sample::json(text)), {});
}

plain::Amounts amounts_of(const Object& pod) {
  return {static_cast<std::int64_t>(as<Pod>(&pod)->footprint->requests.find("cpu")->to_double()) * 1000, 1000, 1000};
}

}  // namespace

Tenants::Tenants(World& world, const plain::Policy& policy, Features features, Duration commit_window)
    : world_(world),
      policy_(policy),
      features_(features),
      promises_(policy, features.reserve),
      commit_window_(commit_window) {
  for (const auto& [ns, labels] : policy.namespaces) {
    world_.store.put(plain::namespace_object(ns, labels));
    namespaces_.push_back(ns);
    if (features.reserve > 0) world_.store.put(app_in(ns));
  }
  if (features.reserve > 0) world_.resources.emplace("replicasets.apps");
  world_.store.put(with_reserve(policy.root, features.reserve));
  for (const auto& [name, share] : policy.shares) world_.store.put(share.object());
}

void Tenants::act_at_random(int slow_percent) {
  sample::Dice& dice = world_.schedule.dice;
  auto& pods = world_.store.all("pods").objects;
  const ObjectPtr some = pods.empty() ? nullptr : dice.among(pods).second;
  if (some && dice.percent(25)) {
    world_.schedule.tell("{}/{} is deleted", some->ns, some->name);
    return world_.store.erase(some);
  }
  Write write{.ns = dice.among(namespaces_), .cpu = dice.one_of({1, 1, 1, 2, 3}), .from_controller = dice.percent(80)};
  if (some && purpose_of(some->name) == Purpose::plain && dice.percent(15))
    write = {some->ns, some->name, write.cpu, write.from_controller, true};
  else if (dice.percent(15))
    write.name = dice.one_of({"web-0", "web-1"});
  else
    write = of_any_purpose(write);
  write.commit_delay = dice.between(0s, dice.percent(slow_percent) ? commit_window_ * 5 / 4 : 5ms);
  send(write);
}

Tenants::Write Tenants::of_any_purpose(Write create) {
  sample::Dice& dice = world_.schedule.dice;
  if (features_.reserve > 0 && dice.percent(50))
    create.purpose = dice.percent(85) ? Purpose::of_app : Purpose::of_named_user;
  else if (features_.groups && dice.percent(50))
    create.purpose = dice.one_of({Purpose::of_duo, Purpose::of_trio});
  if (create.purpose != Purpose::plain) create.cpu = 1;
  return create;
}

void Tenants::edit_floor() {
  // A floor that comes late goes before the room that is kept for a group, which then has no promise left.
  if (policy_.shares.empty() || features_.groups) return;
  plain::Node& share = world_.schedule.dice.among(policy_.shares).second;
  share.floor[plain::cpu] = 1000 * world_.schedule.dice.between(0, 5);
  world_.schedule.tell("the floor of {} is now {}m", share.name.second, share.floor[plain::cpu]);
  world_.store.put(share.object());
  promises_.follow_floors(policy_);
}

void Tenants::send(const Write& write, Told told) {
  Review review = create_of(write.cpu, write.purpose);
  const auto pod = std::make_shared<Pod>(*as<Pod>(review.object));
  pod->uid = {1, ++writes_};
  review.ns = pod->ns = write.ns;
  review.name = pod->name = write.name.empty() ? fmt::format("{}{}", initial_of(write.purpose), writes_) : write.name;
  review.object = pod;
  if (write.from_controller) pod->owner = {2, writes_ % 3};
  if (write.purpose == Purpose::of_app) pod->owner = Uid::from(write.ns);
  if (write.resizes) {
    review.old_object = world_.store.find(*pod);
    static_cast<Object&>(*pod) = *review.old_object;
    review.operation = Operation::update;
    review.subresource = "resize";
    review.resizes = true;
  }
  constexpr int tries_of_client_go = 10;
  call_webhook(std::make_shared<Request>(Request{std::move(review), amounts_of(*pod), world_.schedule.now(),
                                                 write.commit_delay, std::move(told)}),
               write.replica, tries_of_client_go);
}

// The Service is slow to drop a replica, and a connection outlives that, so one that is not ready is called too.
void Tenants::call_webhook(const std::shared_ptr<Request>& request, Process* replica, int tries_left) {
  sample::Dice& dice = world_.schedule.dice;
  if (replica == nullptr) {
    std::vector<Process*> endpoints;
    for (const auto& [address, process] : world_.addresses)
      if (process->alive && (process->is_ready() || dice.percent(50))) endpoints.push_back(process);
    replica = endpoints.empty() ? nullptr : dice.among(endpoints);
  }
  const auto serve = [replica, request](const Network::Respond& respond) {
    replica->serve_review(request->review, respond);
  };
  const Duration left = request->began + webhook_timeout - world_.schedule.now();
  world_.network.call({&world_.store, replica, left}, serve, [=, this](Network::Outcome outcome) {
    const int code = outcome.reply.has_value() ? std::any_cast<int>(outcome.reply) : 500;
    if (code == Process::elsewhere && tries_left > 0) return call_webhook(request, nullptr, tries_left - 1);
    const Review& review = request->review;
    world_.schedule.tell("{} of {}/{} with {}m cpu: {} from {}", review.resizes ? "resize" : "create", review.ns,
                         review.name, request->amounts[plain::cpu], code,
                         replica != nullptr ? replica->identity() : "no one");
    refused_ += code == 403 ? 1 : 0;
    if (code == 200) on_allowed(request);
    if (request->told) request->told(code == Process::elsewhere ? 500 : code);
  });
}

// An API server could store every write that it was allowed, so they must fit together whatever becomes of them.
void Tenants::on_allowed(const std::shared_ptr<Request>& request) {
  ++allowed_;
  std::erase_if(in_flight_, [&](const auto& one) { return !can_be_stored(*one); });
  const std::string& ns = request->review.ns;
  if (const Purpose purpose = purpose_of(request->review.name); purpose != Purpose::plain) {
    const Census before = census(true);
    if (!promises_.admits(before, ns, Purpose::plain, request->amounts))
      ++(group_size(purpose) > 0 ? allowed_into_kept_room_ : allowed_into_reserve_);
  }
  in_flight_.push_back(request);
  check(true);
  world_.schedule.after(request->commit_delay, nullptr, [this, request] {
    const Review& review = request->review;
    if (!can_be_stored(*request) || (!review.resizes && world_.store.find(*review.object))) return;
    world_.schedule.tell("{}/{} is stored", review.ns, review.name);
    world_.store.put(std::make_shared<Pod>(*as<Pod>(review.object)));
    in_flight_.remove(request);
    check(false);
  });
}

bool Tenants::can_be_stored(const Request& request) const {
  const Review& review = request.review;
  return world_.schedule.now() < request.began + commit_window_ &&
         (!review.resizes || world_.store.find(*review.object) == review.old_object);
}

bool Tenants::has_writes_in_flight() const {
  return std::any_of(in_flight_.begin(), in_flight_.end(), [&](const auto& one) { return can_be_stored(*one); });
}

// Of all that has one name, only one thing is stored at a time.
Census Tenants::census(bool with_allowed) const {
  std::map<std::pair<std::string_view, std::string_view>, plain::Amounts> allowed;
  for (const auto& request : in_flight_) {
    if (!with_allowed || !can_be_stored(*request)) continue;
    plain::Amounts& most = allowed[{request->review.ns, request->review.name}];
    most = plain::larger_of(most, request->amounts);
  }
  Census pods;
  for (const auto& [name, pod] : world_.store.all("pods").objects) {
    const auto wanted = allowed.extract(name);
    pods.add(pod->ns, purpose_of(pod->name),
             plain::larger_of(amounts_of(*pod), wanted ? wanted.mapped() : plain::Amounts()));
  }
  for (const auto& [name, amounts] : allowed) pods.add(std::string(name.first), purpose_of(name.second), amounts);
  return pods;
}

void Tenants::check(bool with_allowed) {
  if (!fault_.empty()) return;
  if (const auto excess = promises_.broken_by(census(with_allowed))) {
    fault_ = (with_allowed ? "if every allowed write is stored, " : "by what is stored, ") + *excess;
    world_.schedule.tell("FAULT: {}", fault_);
  }
}

bool Tenants::has_room(const Write& create) const {
  return promises_.admits(census(false), create.ns, create.purpose,
                          amounts_of(*create_of(create.cpu, create.purpose).object));
}

}  // namespace allot::simulation
