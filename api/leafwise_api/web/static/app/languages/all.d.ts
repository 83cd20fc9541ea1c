// The server makes `all.js` of the JSON files in this folder: each one's texts, by its name.
declare const languages: Record<string, Record<string, string | Record<string, string>>>;
export default languages;
