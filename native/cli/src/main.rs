fn main() -> std::process::ExitCode {
    tokenless_cli::main(std::env::args_os().skip(1)).into()
}
