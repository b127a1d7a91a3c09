// Values between their spelling on the wire and their form in a script. None is rounded on the way.
const values = (() => {
  "use strict";
  const { parse, stringify, rawJSON } = JSON;
  const { isSafeInteger, isInteger, isFinite } = Number;
  const EXACT_DIGITS = 15;
  const NUMBER = /^([-+]?)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;
  const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
  const TIME = /^((?:[01]\d|2[0-3]):[0-5]\d)(?:(:[0-5]\d)(?:\.(\d{1,6})0*)?)?$/;
  const MOMENT = /^(.{10})(?:[T ]([\d:.]+) ?(Z|[-+]\d\d:\d\d)?)?$/;
  const SPECIAL_FLOATS = { nan: NaN, "-nan": NaN, inf: Infinity, "-inf": -Infinity };

  /** A decimal with more digits than a number holds. It can be passed on or made text, and refuses arithmetic. */
  class LongDecimal {
    constructor(digits) {
      this.digits = digits;
    }
    toString() {
      return this.digits;
    }
    toJSON() {
      return rawJSON(this.digits);
    }
    [Symbol.toPrimitive](hint) {
      if (hint === "string") return this.digits;
      throw new RangeError(`${this.digits} has more digits than a number holds. String(value) gives them all.`);
    }
  }

  class Misfit extends Error {
    constructor(cause, value) {
      super(`${show(value)} does not fit its column`);
      Object.assign(this, { cause, detail: show(value) });
    }
  }

  const withBigInts = (key, value) => (typeof value === "bigint" ? rawJSON(String(value)) : value);

  function show(value) {
    try {
      const isPlain = typeof value === "string" || (typeof value === "object" && !(value instanceof Error));
      return (isPlain ? stringify(value, withBigInts) : String(value)).toWellFormed();
    } catch {
      return typeof value;
    }
  }

  const significantDigits = (text) => text.replace(/e.*|\D/gi, "").replace(/^0+/, "").replace(/(?<!0)0+$/, "").length;
  const wholeNumber = (text) => (isSafeInteger(Number(text)) ? Number(text) : BigInt(text));

  function readDecimal(text) {
    const number = Number(text);
    if (text.length <= EXACT_DIGITS) return number;
    if (!text.includes(".")) return wholeNumber(text);
    const isExact = significantDigits(text) <= EXACT_DIGITS && Math.abs(number) <= Number.MAX_SAFE_INTEGER;
    return isExact ? number : new LongDecimal(text);
  }

  function exactNumber(key, value, { source }) {
    if (typeof value !== "number") return value;
    if (/^-?\d+$/.test(source)) return wholeNumber(source);
    const digits = significantDigits(source);
    const isExact = digits <= EXACT_DIGITS && isFinite(value) && (Math.abs(value) > 1e-300 || !digits);
    return isExact || String(value) === source ? value : new LongDecimal(source);
  }

  const READERS = {
    float: (value) => (typeof value === "string" ? SPECIAL_FLOATS[value] : value),
    decimal: readDecimal,
    json: (text) => (/[\d.]{16}|\d[eE]/.test(text) ? parse(text, exactNumber) : parse(text)),
  };

  function readColumn(line, kind) {
    if (kind === "integer" && /\d{16}/.test(line)) return parse(line, exactNumber);
    const read = READERS[kind];
    return read ? parse(line).map((value) => (value === null ? null : read(value))) : parse(line);
  }

  /** A number's sign, whole digits and places, without an exponent or spare zeros. */
  function digitsOf(value) {
    if (typeof value === "number" && !isSafeInteger(value) && isFinite(value)) {
      const tooLong = isInteger(value) || significantDigits(String(value)) > EXACT_DIGITS;
      if (tooLong) throw new Misfit("inexact", value);
    }
    const isNumeric = ["number", "bigint", "string", "boolean"].includes(typeof value) || value instanceof LongDecimal;
    const match = isNumeric && NUMBER.exec(String(typeof value === "boolean" ? Number(value) : value).trim());
    if (!match || !(match[2] || match[3]) || match[0].length > 1000) throw new Misfit("type", value);
    const [, sign, whole, places = "", exponent = 0] = match;
    const point = whole.length + Number(exponent);
    const digits = "0".repeat(Math.max(-point, 0)) + (whole + places).padEnd(point, "0");
    const [before, after] = [digits.slice(0, Math.max(point, 0)), digits.slice(Math.max(point, 0))];
    return [sign === "-" ? "-" : "", before.replace(/^0+/, "") || "0", after.replace(/0+$/, "")];
  }

  function decimalText(value, scale) {
    const [sign, whole, places] = digitsOf(value);
    if (places.length > scale) throw new Misfit("places", value);
    if (whole.length > 38 - scale) throw new Misfit("type", value);
    return sign + whole + (places && `.${places}`);
  }

  function isDay(text) {
    const [, year, month, day] = DATE.exec(text) ?? [];
    const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
    return year > 0 && day > 0 && day <= [31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
  }

  function clockOf(text, value) {
    const match = TIME.exec(text);
    if (!match) throw new Misfit("type", value);
    const fraction = (match[3] ?? "").replace(/0+$/, "");
    return match[1] + (match[2] ?? ":00") + (fraction && `.${fraction}`);
  }

  const isTemporal = (value) => String(value[Symbol.toStringTag]).startsWith("Temporal.");

  function timeText(value) {
    if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
    if (typeof value === "string" || isTemporal(value)) return String(value).replace(/\[.*\]$/, "");
    throw new Misfit("type", value);
  }

  /** A Date counts as its reading in UTC. Text must have a zone if it is for an instant, and none otherwise. */
  function momentOf(value, zoned) {
    const [, day, clock = "00:00", zone] = MOMENT.exec(timeText(value)) ?? [];
    if (!isDay(day) || (!(value instanceof Date) && Boolean(zone) !== zoned)) throw new Misfit("type", value);
    return [day, clockOf(clock, value), zone];
  }

  function jsonText(value) {
    const exactly = (key, part) => {
      if (typeof part === "number" && !isFinite(part)) throw new Misfit("type", part);
      if (typeof part === "number" && isInteger(part) && !isSafeInteger(part) && significantDigits(String(part)) > EXACT_DIGITS) {
        throw new Misfit("inexact", part);
      }
      const isLost = [Map, Set, Promise, RegExp, Function].some((type) => part instanceof type) || typeof part === "symbol";
      if (isLost || !key.isWellFormed() || (typeof part === "string" && !part.isWellFormed())) {
        throw new Misfit("type", isLost ? String(part) : part);
      }
      return withBigInts(key, part);
    };
    return stringify(value, exactly);
  }

  const FITTERS = {
    text(value) {
      if (typeof value === "string" && value.isWellFormed()) return value;
      if (isInteger(value) && !isSafeInteger(value)) throw new Misfit("inexact", value);
      if (isFinite(value) || ["bigint", "boolean"].includes(typeof value) || value instanceof LongDecimal) return String(value);
      if (value instanceof Date || isTemporal(value)) return timeText(value);
      if (typeof value === "object") return jsonText(value);
      throw new Misfit("type", value);
    },
    integer(value) {
      if (isFinite(value) && !isInteger(value)) throw new Misfit("type", value);
      const [sign, whole, places] = digitsOf(value);
      const number = BigInt(sign + whole);
      if (places || number !== BigInt.asIntN(64, number)) throw new Misfit("type", value);
      return wholeNumber(sign + whole);
    },
    decimal: (value, scale) => readDecimal(decimalText(value, scale)),
    float(value) {
      if (typeof value !== "number") digitsOf(value);
      const number = Number(value instanceof LongDecimal ? value.digits : value);
      if (!isFinite(number)) throw new Misfit("type", value);
      if (typeof value === "bigint" && BigInt(number) !== value) throw new Misfit("inexact", value);
      return number;
    },
    boolean(value) {
      if ([true, 1, "true"].includes(value)) return true;
      if ([false, 0, "false"].includes(value)) return false;
      throw new Misfit("type", value);
    },
    date(value) {
      const [day, clock] = momentOf(value, false);
      if (clock !== "00:00:00") throw new Misfit("type", value);
      return day;
    },
    time: (value) => clockOf(timeText(value), value),
    datetime: (value) => momentOf(value, false).slice(0, 2).join("T"),
    instant(value) {
      const [day, clock, zone] = momentOf(value, true);
      const utc = new Date(`${day}T${clock.slice(0, 8)}${zone}`).toJSON() ?? "";
      if (!isDay(utc.slice(0, 10))) throw new Misfit("type", value);
      return `${utc.slice(0, 19)}${clock.slice(8)}Z`;
    },
    json: (value) => value,
  };

  /** The value as a script would read it from a column of that type. */
  function fit(value, { kind, scale }) {
    const isEmpty = value === undefined || value === null || (value === "" && kind !== "text" && kind !== "json");
    return isEmpty ? null : FITTERS[kind](value, scale);
  }

  /** What `fit` gave, for the wire. */
  function spell(value, { kind, scale }) {
    if (value === null) return null;
    if (kind === "json") return jsonText(value) ?? null;
    if (kind === "decimal") return decimalText(value, scale);
    return typeof value === "bigint" ? String(value) : value;
  }

  return { readColumn, fit, spell, show, Misfit };
})();
