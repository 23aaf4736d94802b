import js from "@eslint/js";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
    js.configs.recommended,
    {
        files: ["broker/**", "reports/**"],
        rules: {
            "no-undef": "off", // tsc finds these, and knows the browser's names
            "no-eval": "error",
            "no-restricted-properties": [
                "error",
                ...markupSinks.map((property) => ({ property, message: "Use textContent." })),
            ],
        },
    },
    {
        // A report is one file, so its scripts share names and import nothing.
        files: ["reports/**"],
        languageOptions: { sourceType: "script" },
        rules: { "no-unused-vars": ["error", { vars: "local" }] },
    },
];
