export { pagedList as keptList, pagedTable as keptTable } from "./table.js";
