use tokenless_core::protocol::*;

use super::*;
use crate::harness::{lines, shell, view};

fn orders(count: usize, delimiter: &str) -> String {
    let row = |n| match n {
        211 => "O-211|shop 211|CHF|140.25".to_owned(),
        377 => "O-377|shop 377|USD|-73000.00".to_owned(),
        450 => "O-450|shop 450 (payment failed)|USD|120.25".to_owned(),
        _ => format!("O-{n}|shop {n}|USD|{}.25", 100 + n * 13 % 90),
    };
    format!("Order No|Shop name|Currency|Total (net)\n{}", lines(1..=count, row)).replace('|', delimiter)
}

#[test]
fn a_sample_has_exact_row_numbers_and_what_stands_out() {
    for delimiter in [",", ";", "\t"] {
        let view = view("./report", &orders(600, delimiter));
        assert!(view.starts_with(&orders(4, delimiter)));
        assert_shows(&view, &["O-211", "-73000.00", "payment failed", "O-600", "[568 more rows: shown are 32 of 600"]);
        assert_shows(&view, &["data rows 1-4,", ",211,", ",597-600. In all: Currency: USD ×599, CHF ×1"]);
    }
}

#[test]
fn a_table_as_people_save_it_gives_the_same_rows() {
    let clean = orders(600, ",");
    let rows = |text: &str| view("./report", text).split("[Original").next().unwrap().to_owned();
    assert_eq!(rows(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), rows(&clean));
    assert_eq!(rows(&clean.replace("\nO-9,", "\n\nO-9,")), rows(&clean));
    assert_eq!(rows(&clean.replace("\nO-9,", "\n  \nO-9,")), rows(&clean));
    assert_eq!(rows(&clean.replace('\n', "\r")), rows(&clean));
    assert_eq!(rows(clean.trim_end()), rows(&clean));
    for title in ["Orders, March\n\n", "Orders,,,\n", "sep=,\n"] {
        assert_eq!(rows(&format!("{title}{clean}(600 rows)\n")), format!("{title}{}(600 rows)\n", rows(&clean)));
    }
}

#[test]
fn an_outlier_is_found_however_its_number_is_written() {
    for outlier in ["(73000.00)", "73000.00-", "−73000.00", "-73 000,00", "-$73,000.00"] {
        let view = view("./report", &orders(600, ";").replace("-73000.00", outlier));
        assert_shows(&view, &[&format!("Total (net): {outlier} to 189.25")]);
    }
}

#[test]
fn compaction_keeps_every_cell() {
    let rows = lines(0..40, |n| format!("\"{n:03}\",\"crate\",\"x\"\r"));
    let text =
        format!("\"id\",\"kind\",\"kind\"\r\n\"1\",\"a,b\",\"say \"\"hi\"\"\r\nthen go\"\r\n\"2\",,\"\"\r\n{rows}");
    let result = Bench::new().post(shell("./export", &text));
    assert_eq!(
        (result.recoverability, result.applied_operations[0]),
        (Recoverability::Lossless, Technique::TabularCompaction)
    );
    assert!(result.output.starts_with("id,kind,kind\n1,\"a,b\",\"say \"\"hi\"\"\r\nthen go\"\n2,,\"\"\n000,crate,x\n"));
}

#[test]
fn a_small_table_a_printed_one_and_one_without_a_way_back_keep_every_row() {
    assert_eq!(view("./report", &orders(100, ",")), orders(100, ","));
    assert_eq!(view("cat orders.csv", &orders(600, ",")), orders(600, ","));
    assert_eq!(lossless(&orders(600, ",")), orders(600, ","));
}

#[test]
fn what_only_looks_like_a_table_is_none() {
    let texts = [
        lines(0..600, |n| format!("2026-03-01 10:00:{:02},{n:03} INFO job {n} began", n % 60)),
        lines(0..600, |n| format!("ok\tpackage{n}\tcached")),
        lines(0..600, |n| format!("When step {n} is done, the next one starts")),
        lines(0..600, |n| format!("register(item{n},{n});")),
        lines(0..600, |n| format!("{n}\t{n}\tsource{n}.rs")),
        orders(600, ",").replace("shop 300", "\"shop\" 300"),
        orders(600, ",").replace("shop 300", "shop,300"),
        format!("a,b;c\n{}", lines(0..900, |n| format!("{n},{n};{n}"))),
    ];
    for text in texts {
        assert_ne!(Bench::new().post(shell("./run", &text)).content_type, Some(ContentType::Tabular), "{text:.60}");
    }
}
