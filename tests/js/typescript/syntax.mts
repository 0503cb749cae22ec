import type { Shape } from "./shapes.cts";
import { type Unused, area, type Other as Renamed } from "./shapes.cts";
export type { Shape };
export interface Named { name: string }
export type Pair<T> = [T, T];
declare const build: string;
declare enum Outside { A }
declare module "x" { export const y: number }
namespace Types { export type Id = string }

function pick(value: string): string;
function pick(value: number): number;
function pick(this: void, value: any, fallback?: unknown, ...rest: never[]) { return value ?? fallback; }
function isText(value: unknown): value is string { return typeof value === "string"; }
function demand(value: unknown): asserts value {}
abstract class Base<in out T = "é"> implements Named {
  [key: string]: unknown;
  declare ghost: T;
  abstract kind: string;
  name!: string;
  maybe?: number
  protected static readonly count: number = 1
  public ["computed"]?(): number { return 2; }
  abstract describe(): string;
  get size(): number { return Base.count; }
}
class Real extends Base<string> implements Named, Iterable<1> {
  override describe<U,>(): string { return `${this.size as number}`; }
}
const wide = async <
  T,
>(value: T): Promise<
  T
> => value;
let later!: number, pair = [1, 2] as const
later = pair[0]! as unknown as number
type Between = 1
(() => console.log("not a call"))();
const make = Array<string>;
const { a = 1, b }: { a?: number; b: number } = { b: 2 } satisfies object;
try { demand(null); throw 1; } catch (error: unknown) { console.log(error); }
for (const item of new Set<number>([3])) console.log(item < 4, (item > 2), later ? (a) : b);
{ using held: Disposable = { [Symbol.dispose]: () => console.log("disposed") }; }
console.log(pick(null!, 5), isText("é"), new Real(), new Real().describe(), new Real().computed!());
console.log(await wide<string>("wide"), new make(1), area({ side: 3 }), pick.length);
console.log(new Error().stack!.match(/syntax.mts:(\d+)/)![1]);
