#include "server/webhook/serve/registration/review_paths.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "server/system/clock.h"

namespace allot {
namespace {

constexpr std::chrono::milliseconds patience_for_a_read{1200};
// When the configuration is deleted, its calls go on for a moment.
constexpr std::chrono::seconds afterlife_of_a_path{5};

bool is_same_secret(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace

ReviewPaths::Finding ReviewPaths::look_up(std::string_view path, Instant asked_at) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [known, until] : valid_until_)
    if (is_same_secret(known, path) && asked_at < until) return Finding::in_use;
  return read_at_ >= asked_at ? Finding::not_in_use : Finding::cannot_tell;
}

Task<ReviewPaths::Finding> ReviewPaths::check(std::string_view path) {
  const Instant asked_at = boot_now();
  for (bool has_asked = false;; has_asked = true) {
    const std::uint64_t seen = read_done_.count();
    const Finding finding = look_up(path, asked_at);
    if (finding != Finding::cannot_tell) co_return finding;
    const Duration left = asked_at + patience_for_a_read - boot_now();
    if (left <= Duration::zero()) co_return finding;
    if (!has_asked) read_wanted_.notify();
    co_await read_done_.wait(seen, left);
  }
}

void ReviewPaths::on_read(const std::vector<std::string>& paths, Instant read_at) {
  {
    const std::scoped_lock lock(mutex_);
    read_at_ = read_at;
    std::erase_if(valid_until_, [&](const auto& entry) { return entry.second <= read_at; });
    for (auto& [path, until] : valid_until_) until = std::min(until, read_at + afterlife_of_a_path);
    for (const std::string& path : paths) valid_until_[path] = Instant::max();
  }
  read_done_.notify();
}

}  // namespace allot
