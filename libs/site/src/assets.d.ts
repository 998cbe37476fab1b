/** See `browserAssets` in scripts/build.ts. */
declare module "*?raw" {
  const text: string;
  export default text;
}
