#include "server/replica/questions.h"

#include "admission/json/parser.h"
#include "admission/objects/cluster_objects.h"
#include "admission/objects/kinds.h"
#include "server/system/clock.h"
#include "server/system/trouble_log.h"

namespace allot {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds time_to_answer{1200};
constexpr int thread_count = 2;

std::string access_review(std::string_view user_info) {
  JsonParser parser;
  const Field user = parser.parse(user_info);
  return fmt::format(
      R"({{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","spec":{{"user":{},"uid":{},)"
      R"("groups":{},"extra":{},"resourceAttributes":{{"verb":"update","group":"allot.dev",)"
      R"("resource":"clusterquotas"}}}}}})",
      to_json(user["username"]), to_json(user["uid"]), to_json(user["groups"]), to_json(user["extra"]));
}

}  // namespace

Questions::Questions(Live& live, ApiServer& server) : live_(live) {
  for (int count = 0; count < thread_count; ++count)
    threads_.emplace_back([this, &server](const std::stop_token& stop) { work(server, stop); });
}

void Questions::fetch_namespace(std::string name, Answer answer) {
  const auto ask = [this, name = std::move(name)](Client& client, milliseconds timeout) {
    State& state = live_.judge.state;
    std::unique_lock lock(live_.mutex);
    if (state.find(Namespace::resource_name, "", name) != nullptr) return true;
    lock.unlock();
    if (!can_be_name(name)) return false;
    const ApiResponse response = client.call({.path = "/api/v1/namespaces/" + url_escape(name), .timeout = timeout});
    if (response.status == 404) return false;
    response.require_ok("get namespace " + name);
    const ObjectPtr fetched =
        read_stored(Namespace::resource_name, parser_for_stored().parse(response.body), wall_now()).object;
    lock.lock();
    // Once the watch has come that far, it knows better.
    if (find_in(live_.watches, Namespace::resource_name)->reached < fetched->resource_version) state.put(fetched);
    return true;
  };
  enqueue(ask, std::move(answer));
}

void Questions::may_edit_cluster_quotas(std::string user_info, Answer answer) {
  const auto ask = [user_info = std::move(user_info)](Client& client, milliseconds timeout) {
    const ApiResponse response = client.call({.method = "POST",
                                              .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                                              .body = access_review(user_info),
                                              .timeout = timeout});
    response.require_ok("ask the authorizer");
    JsonParser parser;
    return parser.parse(response.body)["status"]["allowed"].boolean().value_or(false);
  };
  enqueue(ask, std::move(answer));
}

void Questions::enqueue(decltype(Question::ask) ask, Answer answer) {
  const std::scoped_lock lock(mutex_);
  queue_.push_back({std::move(ask), std::move(answer), boot_now() + time_to_answer});
  queued_.notify_one();
}

void Questions::work(ApiServer& server, const std::stop_token& stop) {
  Client client(server, stop);
  for (;;) {
    std::unique_lock lock(mutex_);
    if (!queued_.wait(lock, stop, [&] { return !queue_.empty(); }) || stop.stop_requested()) return;
    const Question question = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    std::optional<bool> answer;
    try {
      const auto left = std::chrono::floor<milliseconds>(question.deadline - boot_now());
      if (left > milliseconds()) answer = question.ask(client, left);
    } catch (const std::exception& error) {
      log_trouble(log::Level::warn, root_cause(error), error.what());
    }
    question.answer(answer);
  }
}

}  // namespace allot
