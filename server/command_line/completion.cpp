#include "server/cli/completion.h"
#include "server/command_line/commands.h"
#include "server/system/terminal.h"

namespace allot {

Run add_completion(CLI::App& app) {
  const auto shell = std::make_shared<std::string>();
  app.add_subcommand("completion", "Print a script that completes commands and flags: source <(allot completion bash)")
      ->add_option("SHELL", *shell, "bash, zsh or fish")
      ->type_name("")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}).description(""));
  return [&app, shell] {
    std::vector<Completable> commands;
    for (const CLI::App* command : std::as_const(app).get_subcommands({})) {
      commands.push_back({command->get_name()});
      for (const CLI::Option* option : command->get_options()) {
        Completable::Flag flag;
        for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
        const std::string type = option->get_type_name();
        if (type.find('|') != std::string::npos) flag.choices = split(type, '|');
        if (!flag.names.empty()) commands.back().flags.push_back(std::move(flag));
      }
    }
    print_report(completion_script(*shell, commands));
    return 0;
  };
}

}  // namespace allot
